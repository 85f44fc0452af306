//! Chooses a proxy as curl does. ureq's own choice takes any variable, whatever the scheme or the host.

use std::net::IpAddr;

use ureq::Proxy;

pub fn choose(scheme: &str, host: &str) -> Result<Option<Proxy>, ureq::Error> {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    let is_in = |domain: &str| {
        host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let is_local = is_in("localhost")
        || host.parse().is_ok_and(|address: IpAddr| {
            address.to_canonical().is_loopback() || address.is_unspecified()
        });
    let exempt = variable("no_proxy").unwrap_or_default().to_lowercase();
    let is_exempt = exempt
        .split(',')
        .map(str::trim)
        .any(|entry| entry == "*" || is_in(entry.trim_start_matches(['*', '.'])));
    if is_local || is_exempt {
        return Ok(None);
    }
    variable(&format!("{scheme}_proxy"))
        .or_else(|| variable("all_proxy"))
        .map(|url| Proxy::new(&url))
        .transpose()
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_uppercase()]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}
