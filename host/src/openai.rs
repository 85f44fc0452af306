//! A client for chat endpoints that are compatible with OpenAI's.

use std::time::{Duration, Instant};

use rootbound_wit::session::{Completion, Prompt, Purpose};
use serde_json::{Value, json};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use crate::{Error, Model};

const ATTEMPTS: usize = 2;
const BACK_OFF: Duration = Duration::from_millis(500);

/// A [`Model`] behind an OpenAI-compatible `chat/completions` endpoint.
#[derive(Clone)]
pub struct OpenAi {
    url: String,
    /// The scheme, host and port alone, since the rest of a URL may hold a secret.
    endpoint: String,
    model: Option<String>,
    vision_model: Option<String>,
    key: Option<String>,
    time_limit: Option<Duration>,
}

/// Why an attempt failed, and after how long another might not.
type Failure = (String, Option<Duration>);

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
        let url = if url.contains("/chat/completions") {
            url.to_owned()
        } else {
            format!("{}/chat/completions", url.trim_end_matches('/'))
        };
        Ok(Self { url, endpoint, model: None, vision_model: None, key: None, time_limit: None })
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

    fn ask(&self, model: &str, prompt: &Prompt) -> Result<String, String> {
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
        let body = json!({"model": model, "messages": messages, "max_tokens": prompt.max_tokens, "temperature": 0});
        let mut attempts = 1;
        loop {
            match self.attempt(&body, deadline) {
                Err((_, Some(wait))) if attempts < ATTEMPTS && Instant::now() + wait < deadline => {
                    std::thread::sleep(wait)
                }
                outcome => return outcome.map_err(|(why, _)| why),
            }
            attempts += 1;
        }
    }

    fn attempt(&self, body: &Value, deadline: Instant) -> Result<String, Failure> {
        let time_left = deadline.saturating_duration_since(Instant::now());
        // A redirect would send the user's files to a host that they were not told of.
        let mut request = ureq::post(&self.url)
            .config()
            .timeout_global(Some(time_left))
            .max_redirects(0)
            .http_status_as_error(false)
            .tls_config(tls())
            .build();
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let failed = |error| match error {
            ureq::Error::Timeout(_) => ("no answer in time".to_owned(), None),
            ureq::Error::Json(_) => ("a malformed reply".to_owned(), None),
            error => (error.to_string(), Some(BACK_OFF)),
        };
        let mut response = request.send_json(body).map_err(failed)?;
        let status = response.status();
        if !status.is_success() {
            let asked = response
                .headers()
                .get("retry-after")
                .and_then(|seconds| seconds.to_str().ok()?.parse::<u16>().ok());
            let wait = asked.map_or(BACK_OFF, |seconds| Duration::from_secs(seconds.into()));
            return Err((
                format!("HTTP {}", status.as_u16()),
                (status == 429 || status.is_server_error()).then_some(wait),
            ));
        }
        let reply: Value = response.body_mut().read_json().map_err(failed)?;
        reply["choices"][0]["message"]["content"]
            .as_str()
            .map(str::to_owned)
            .ok_or(("a malformed reply".to_owned(), None))
    }
}

fn tls() -> TlsConfig {
    match cfg!(any(windows, target_os = "macos")) {
        true => TlsConfig::builder()
            .provider(TlsProvider::NativeTls)
            .root_certs(RootCerts::PlatformVerifier)
            .build(),
        false => TlsConfig::default(),
    }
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
            .ok_or_else(|| "no model is named, so nothing left this machine".to_owned())
            .and_then(|model| self.ask(model, prompt));
        let (model, failure) =
            (model.map_or("no model", String::as_str).to_owned(), answer.as_ref().err().cloned());
        Completion { model, endpoint: self.endpoint.clone(), text: answer.ok(), failure }
    }
}
