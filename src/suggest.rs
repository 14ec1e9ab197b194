//! Turns a name that is not known into a message that offers the nearest one.

/// "unknown rule `truncated_id`; did you mean `truncated-id`?", or else the list of all.
pub(crate) fn unknown<'a>(
    what: &str,
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match nearest(given, known.iter().copied()) {
        Some(near) => format!("unknown {what} `{given}`; did you mean `{near}`?"),
        None => format!("unknown {what} `{given}`; use one of: {}", known.join(", ")),
    }
}

/// The known name that is most like the given one, if any is much like it.
pub(crate) fn nearest<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let given = given.to_lowercase();
    let scored =
        known.into_iter().map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name));
    scored
        .filter(|&(score, _)| score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
