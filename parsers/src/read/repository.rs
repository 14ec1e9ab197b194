//! Names a repository by its remote's address.

use super::text::digest;

/// The same for the SSH and the HTTPS address. It is a digest, since an address may hold a token.
pub(crate) fn key(address: &str) -> Option<String> {
    let (host, path) = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => address.split_once(':')?,
    };
    let host = host.rsplit('@').next()?.split(':').next()?;
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    Some(digest([&*host.to_lowercase(), &*path.to_lowercase()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_of_a_repository_gives_one_key() {
        let own = key("https://example.com/press/fold").unwrap();
        for address in [
            "git@example.com:press/fold.git",
            "ssh://git@example.com:2222/press/fold.git",
            "https://bot:secret@example.com/Press/fold/",
        ] {
            assert_eq!(key(address).unwrap(), own, "{address}");
        }
        assert_ne!(key("https://example.com/press/glue").unwrap(), own);
    }
}
