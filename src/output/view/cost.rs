//! What some compactions cost, in words.

use crate::output::words::{self, net_tokens};
use crate::report::Cost;

/// The bill, the time and the reading again, as far as each is known for so many compactions.
pub(crate) fn sentences(cost: Cost, compactions: usize) -> Option<String> {
    joined([bill_and_pause(cost, compactions), rereading(cost)])
}

/// The first two of those.
pub(crate) fn bill_and_pause(cost: Cost, compactions: usize) -> Option<String> {
    let among = |known: usize| {
        if known < compactions {
            format!(" ({known} of {compactions} known)")
        } else {
            String::new()
        }
    };
    let bill = cost.bill.map(|bill| {
        let reading = if bill.reread < 0 {
            format!(", less {} for reading less than usual", net_tokens(-bill.reread))
        } else {
            format!(" and {} for extra reading", net_tokens(bill.reread))
        };
        format!(
            "{} weighted tokens{}: {} to summarise, {} to refill the cache{reading}.",
            net_tokens(bill.weighted_tokens),
            among(bill.compactions),
            net_tokens(bill.summariser),
            net_tokens(bill.cache),
        )
    });
    let pause = cost.pause.map(|pause| {
        format!("Work paused for {}{}.", words::duration(pause.seconds), among(pause.compactions))
    });
    joined([bill, pause])
}

fn joined(sentences: [Option<String>; 2]) -> Option<String> {
    let known: Vec<_> = sentences.into_iter().flatten().collect();
    (!known.is_empty()).then(|| known.join(" "))
}

/// Nothing where no call followed.
fn rereading(cost: Cost) -> Option<String> {
    let [again, usual] =
        [cost.reread_tokens, cost.usual_reread_tokens].map(|count| words::tokens(Some(count)));
    match (cost.calls, cost.reread_tokens, cost.usual_reread_tokens) {
        (0, ..) => None,
        (_, 0, 0) => Some("No dropped file was read again.".into()),
        _ => Some(format!(
            "{again} tokens of dropped files were read again, where {usual} is usual."
        )),
    }
}
