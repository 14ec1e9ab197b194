//! Tables of what is masked and what is not. `«…»` marks a credential; all are made up.

mod commands;
mod labels;
mod learnt;
mod unlabelled;

use super::*;
use crate::identifier::table::{no, yes};
use crate::identifier::{Class, Extractor};

const HEX: &str = "7d2e90c4b1f85a36e04c9b72d81f6a53";
const RANDOM: &str = "Vb7kQ2xWm9TzR4pLc8Hn";
const ENCODED: &str = "MIIEvQb7kQ2xWm9TzR4pLc8Hn/Yd3Fs6Gj1Ka5Ue0Xo+Bq7Nw2Zr9Ct4Mv8Py3Lh";

/// Just what is marked is masked, and no identifier holds any of it.
#[track_caller]
fn masks(forms: &[&str]) {
    let mut wrong = Vec::new();
    for form in forms {
        let form = form.replace("HEX", HEX).replace("RANDOM", RANDOM).replace("ENCODED", ENCODED);
        let parts = || form.split(['«', '»']).enumerate();
        let text: String = parts().map(|(_, part)| part).collect();
        let right: String = parts().map(|(n, part)| if n % 2 == 1 { MASK } else { part }).collect();
        let found = Extractor::default().identifiers(&text);
        let mut secrets = parts().filter(|(n, part)| n % 2 == 1 && part.len() >= 8);
        let leaks =
            secrets.any(|(_, secret)| found.iter().any(|id| id.text.contains(&secret[..8])));
        if mask(&text) != right || leaks {
            wrong.push(format!("{form:?}\n  gave {:?} {found:?}", mask(&text)));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
