//! Files that change between being found and being read.

use super::*;

/// Finds the store, lets `change` happen, and only then reads it.
fn read_after(sample: &Sample, change: impl FnOnce()) -> (Vec<String>, Vec<Problem>) {
    let found = discover(&[&sample.root], &Harness::all());
    change();
    let readings = found.sessions.iter().map(|stored| stored.read(Depth::Boundaries));
    let (sessions, problems): (Vec<_>, Vec<_>) = readings.map(|r| (r.sessions, r.problems)).unzip();
    (outline(&sessions.into_iter().flatten().collect::<Vec<_>>()), problems.concat())
}

/// A log of requests has to be read for its conversations to be found at all.
fn read_on_demand() -> impl Iterator<Item = Sample> {
    samples().into_iter().filter(|sample| !sample.is_log_of_requests)
}

#[test]
fn a_file_that_grows_after_it_was_found_is_read_as_it_is_then() {
    for sample in read_on_demand() {
        let lines = sample.lines();
        sample.save(lines[..lines.len().div_ceil(2)].concat());
        let (outline, problems) = read_after(&sample, || _ = sample.save(&sample.text));
        sample.assert_outline(&outline, &problems);
        assert_eq!(problems, []);
    }
}

#[test]
fn a_file_that_is_replaced_or_removed_after_it_was_found_is_unreadable() {
    for sample in read_on_demand().filter(|sample| sample.is_store) {
        for other in ["", "{\"type\":\"other\"}\n"] {
            let (_, problems) = read_after(sample.save(&sample.text), || _ = sample.save(other));
            assert_eq!(sample.named(&problems, "replaced").severity, Severity::Unreadable);
        }
        let remove = || std::fs::remove_file(&sample.file).unwrap();
        let (_, problems) = read_after(sample.save(&sample.text), remove);
        assert_eq!(sample.named(&problems, "os error").severity, Severity::Unreadable);
    }
}
