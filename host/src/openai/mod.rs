//! A client for chat endpoints that are compatible with OpenAI's.

mod proxy;
mod reply;

use std::time::{Duration, Instant};

use rootbound_wit::session::{Completion, Prompt, Purpose};
use serde_json::{Value, json};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use crate::error::Error;
use crate::model::Model;
use reply::Answer;

const ATTEMPTS: usize = 2;
const BACK_OFF: Duration = Duration::from_millis(500);

/// A [`Model`] behind an OpenAI-compatible `chat/completions` endpoint.
#[derive(Clone)]
pub struct OpenAi {
    url: String,
    /// The scheme, host and port alone, since the rest of a URL may hold a secret.
    endpoint: String,
    proxy: Option<ureq::Proxy>,
    model: Option<String>,
    vision_model: Option<String>,
    key: Option<String>,
    time_limit: Option<Duration>,
}

/// Why an attempt gave no answer.
struct Failure {
    /// A phrase for the user.
    why: String,
    retry: Retry,
}

enum Retry {
    Never,
    After(Duration),
    /// The endpoint refused the request as it is.
    IfChanged,
}

impl OpenAi {
    /// `url` is the API's base, such as `http://localhost:8080/v1`. It serves nothing until it is given a model.
    pub fn new(url: &str) -> Result<Self, Error> {
        let uri: Option<Uri> = url.parse().ok();
        let origin = uri.as_ref().and_then(|uri| {
            Some((
                uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?,
                uri.host()?,
                uri.port(),
            ))
        });
        let (scheme, host, port) = origin.ok_or_else(|| {
            Error::Setup("The model's URL must be like https://HOST/v1.".to_owned())
        })?;
        let endpoint =
            format!("{scheme}://{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default());
        let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let url = format!(
            "{}/chat/completions{query}",
            base.trim_end_matches('/').trim_end_matches("/chat/completions")
        );
        let proxy = proxy::choose(scheme, host).map_err(|_| {
            Error::Setup("The proxy that the environment names is not a valid URL.".to_owned())
        })?;
        Ok(Self {
            url,
            endpoint,
            proxy,
            model: None,
            vision_model: None,
            key: None,
            time_limit: None,
        })
    }

    /// The model that corrects edits, and that reads pages if no other is named for that.
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// The model that reads pages.
    pub fn vision_model(self, name: impl Into<String>) -> Self {
        Self { vision_model: Some(name.into()), ..self }
    }

    /// The bearer token.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// How long one prompt may take over all attempts, in place of the prompt's own limit.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    fn ask(&self, model: &str, prompt: &Prompt) -> Result<Answer, Failure> {
        let deadline = Instant::now()
            + self.time_limit.unwrap_or(Duration::from_millis(prompt.time_limit.into()));
        let image = |image: &rootbound_wit::tools::Media| json!({"type": "image_url", "image_url": {"url": format!("data:{};base64,{}", image.mime_type, image.data)}});
        let content = match prompt.images.as_slice() {
            [] => json!(prompt.text),
            images => [json!({"type": "text", "text": prompt.text})]
                .into_iter()
                .chain(images.iter().map(image))
                .collect(),
        };
        let messages = json!([{"role": "system", "content": prompt.instructions}, {"role": "user", "content": content}]);
        let mut body = json!({"model": model, "messages": messages, "max_tokens": prompt.max_tokens, "temperature": 0});
        let mut attempts = 1;
        loop {
            let failure = match self.attempt(&body, deadline) {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            match failure.retry {
                Retry::IfChanged if drop_rejected(&mut body, &failure.why) => {}
                Retry::After(wait) if attempts < ATTEMPTS && Instant::now() + wait < deadline => {
                    std::thread::sleep(wait);
                    attempts += 1;
                }
                _ => return Err(failure),
            }
        }
    }

    fn attempt(&self, body: &Value, deadline: Instant) -> Result<Answer, Failure> {
        let time_left = deadline.saturating_duration_since(Instant::now());
        // A redirect would send the user's files to a host that they were not told of.
        let mut request = ureq::post(&self.url)
            .config()
            .timeout_global(Some(time_left))
            .max_redirects(0)
            .http_status_as_error(false)
            .proxy(self.proxy.clone())
            .tls_config(tls())
            .build();
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let failed = |error| match error {
            ureq::Error::Timeout(_) => {
                Failure { why: "no answer in time".to_owned(), retry: Retry::Never }
            }
            ureq::Error::Json(_) => {
                Failure { why: "a malformed reply".to_owned(), retry: Retry::Never }
            }
            error => Failure { why: error.to_string(), retry: Retry::After(BACK_OFF) },
        };
        let mut response = request.send_json(body).map_err(failed)?;
        let status = response.status();
        if !status.is_success() {
            let asked = response
                .headers()
                .get("retry-after")
                .and_then(|seconds| seconds.to_str().ok()?.parse::<u16>().ok());
            let wait = asked.map_or(BACK_OFF, |seconds| Duration::from_secs(seconds.into()));
            let body = response
                .body_mut()
                .with_config()
                .limit(1 << 20)
                .lossy_utf8(true)
                .read_to_string()
                .unwrap_or_default();
            let why = format!(
                "HTTP {}: {}",
                status.as_u16(),
                reply::error_text(&self.without_secrets(body))
            );
            let retry = match status.as_u16() {
                429 | 500.. => Retry::After(wait),
                400.. => Retry::IfChanged,
                _ => Retry::Never,
            };
            return Err(Failure { why: why.trim_end_matches([':', ' ']).to_owned(), retry });
        }
        let reply: Value = response.body_mut().read_json().map_err(failed)?;
        reply::answer(&reply)
            .map_err(|why| Failure { why: self.without_secrets(why), retry: Retry::Never })
    }

    /// An endpoint may quote the key, or the URL with its query.
    fn without_secrets(&self, text: String) -> String {
        let query = self.url.split_once('?').map_or("", |(_, query)| query);
        let values = query
            .split('&')
            .filter_map(|pair| Some(pair.split_once('=')?.1))
            .filter(|value| value.len() > 11);
        let secrets = self.key.as_deref().filter(|key| !key.is_empty()).into_iter().chain(values);
        secrets.fold(text, |text, secret| text.replace(secret, "***"))
    }
}

/// Takes out of a request the parameter that an error names. Returns whether there was one.
fn drop_rejected(body: &mut Value, error: &str) -> bool {
    let Some(body) = body.as_object_mut() else { return false };
    let mut named = ["max_tokens", "max_completion_tokens", "temperature"]
        .into_iter()
        .filter(|name| error.contains(name));
    let Some((name, value)) = named.find_map(|name| body.remove_entry(name)) else { return false };
    if name == "max_tokens" && error.contains("max_completion_tokens") {
        body.insert("max_completion_tokens".to_owned(), value);
    }
    true
}

fn tls() -> TlsConfig {
    let provider = if cfg!(any(windows, target_os = "macos")) {
        TlsProvider::NativeTls
    } else {
        TlsProvider::Rustls
    };
    TlsConfig::builder().provider(provider).root_certs(RootCerts::PlatformVerifier).build()
}

impl Model for OpenAi {
    fn serves(&self, purpose: Purpose) -> bool {
        // The user's settings may name the model that reads pages.
        self.model.is_some() || purpose == Purpose::Transcription
    }

    fn complete(&self, prompt: &Prompt) -> Completion {
        let for_pages =
            self.vision_model.as_ref().filter(|_| prompt.purpose == Purpose::Transcription);
        let model = for_pages.or(prompt.model.as_ref()).or(self.model.as_ref());
        let answer = model
            .ok_or_else(|| Failure {
                why: "no model is named, so nothing left this machine".to_owned(),
                retry: Retry::Never,
            })
            .and_then(|model| self.ask(model, prompt));
        let (text, failure) = match answer {
            Ok(Answer { text, cut }) => (Some(text), cut.map(str::to_owned)),
            Err(Failure { why, .. }) => (None, Some(why)),
        };
        Completion {
            model: model.map_or("no model", String::as_str).to_owned(),
            endpoint: self.endpoint.clone(),
            text,
            failure,
        }
    }
}
