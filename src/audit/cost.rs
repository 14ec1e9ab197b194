//! What a boundary cost: the summariser's request, the cache, the reading again and the pause.

use compaudit_parsers::{Charge, Kind};

use super::Scope;
use crate::report::{Bill, Cost, FileCounts, Pause};
use crate::weights::{Rates, USUAL_SUMMARY, summary_tokens};

pub(super) fn of(scope: &Scope<'_>, files: FileCounts) -> Cost {
    let calls = scope.sequel.calls(scope.session).count();
    let usual =
        if calls == 0 { 0.0 } else { scope.index.usual_reread_rate(scope.position) * calls as f64 };
    let usual_reread_tokens = usual.round() as u64;
    let net_reread_tokens = files.reread_tokens as i64 - usual_reread_tokens as i64;
    let pause = scope.boundary.pause.map(|pause| pause.as_secs_f64().round() as u64);
    Cost {
        calls,
        reread_tokens: files.reread_tokens,
        usual_reread_tokens,
        net_reread_tokens,
        bill: bill(scope, net_reread_tokens),
        pause: pause.map(|seconds| Pause { compactions: 1, seconds }),
    }
}

fn bill(scope: &Scope<'_>, net_reread_tokens: i64) -> Option<Bill> {
    let boundary = scope.boundary;
    if !boundary.is_compaction() {
        return None;
    }
    let weights = &scope.settings.weights;
    let (before, after) = requests_around(scope);
    let before = before.map(Charge::tokens);
    let after = after.map(Charge::tokens);
    let mut both = before.or(boundary.summariser).or(after)?;
    both += after.unwrap_or_default();
    // The first request after a compaction may find nothing in a cache that is in use.
    let repeated = weights.rates(both).repeated;
    let rates = Rates { repeated, new: weights.rates(after.unwrap_or(both)).new };

    let summariser = match boundary.summariser {
        Some(recorded) => weights.of(recorded),
        None if boundary.kind == Kind::Reset => 0.0,
        None => {
            let context = boundary.tokens_before?;
            let summary = summary_tokens(scope.session, boundary).unwrap_or(USUAL_SUMMARY);
            weights.of_summariser(context, summary, rates)
        }
    };
    let missed = after.map_or(0, |after| after.prompt() - after.cache_read);
    let cache = missed as f64 * (rates.new - rates.repeated);
    let reread = net_reread_tokens as f64 * rates.new;
    Some(Bill {
        compactions: 1,
        weighted_tokens: (summariser.round() + cache.round() + reread.round()) as i64,
        summariser: summariser.round() as i64,
        cache: cache.round() as i64,
        reread: reread.round() as i64,
    })
}

/// The last request before the boundary, and the first after it unless another compaction came first.
fn requests_around<'a>(scope: &Scope<'a>) -> (Option<&'a Charge>, Option<&'a Charge>) {
    let session = scope.session;
    let position = scope.position;
    let is_before = |charge: &Charge| charge.boundaries_before() <= position;
    let before = session.charges[..session.charges.partition_point(is_before)].last();
    // In a family, the next charge may be another fork's.
    let own = session.owner(position).charges();
    let after = own.get(own.partition_point(is_before)).filter(|charge| {
        let between = &session.boundaries[position + 1..charge.boundaries_before()];
        between.iter().all(|boundary| !boundary.is_compaction())
    });
    (before, after)
}
