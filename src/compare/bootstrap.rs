//! The interval of the difference between two pooled ratios, by resampling sessions.
//!
//! The boundaries of one session share a task and a user, so a session is drawn whole. Everything
//! here is fixed, the generator too, and uses only arithmetic that IEEE 754 defines exactly: a saved
//! comparison must come out the same on every platform and in every release.

use std::iter::Sum;

use super::Shortage;

/// A comparison has about ten measures. At 95 %, every third one of equals would show a difference.
pub(crate) const CONFIDENCE: f64 = 0.99;
/// A side with fewer sessions cannot show how much they vary.
pub(crate) const LEAST_SESSIONS: usize = 5;
/// The same, for sessions counted by their weight in the pool.
const LEAST_EFFECTIVE_SESSIONS: f64 = 3.0;

const RESAMPLES: usize = 2000;
/// How many resamples lie beyond each end of the interval.
const TAIL: usize = RESAMPLES / 200;
const SEED: u64 = 0;
/// Something that is expected this often is still missed once in a hundred times: −ln(0.01).
const UNSEEN_EVENTS: f64 = 4.6;

/// The two parts of a ratio, which are summed apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tally {
    pub count: i64,
    pub of: u64,
}

impl Tally {
    pub fn ratio(self) -> f64 {
        self.count as f64 / self.of as f64
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let (count, of) = tallies.fold((0, 0), |sum, own| (sum.0 + own.count, sum.1 + own.of));
        Self { count, of }
    }
}

/// The tallies of one side's sessions. They are sorted, so that the names of files change nothing.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pool(Vec<Tally>);

impl Pool {
    /// Leaves out the sessions that had nothing to count.
    pub fn new(sessions: impl Iterator<Item = Tally>) -> Self {
        let mut sessions: Vec<_> = sessions.filter(|tally| tally.of > 0).collect();
        sessions.sort_unstable();
        Self(sessions)
    }

    pub fn sessions(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> Tally {
        self.0.iter().copied().sum()
    }

    /// Why an interval would mislead, if it would.
    pub fn shortage(&self) -> Option<Shortage> {
        match self.sessions() {
            0 => Some(Shortage::NoData),
            1..LEAST_SESSIONS => Some(Shortage::FewSessions),
            _ => {
                (self.effective_sessions() < LEAST_EFFECTIVE_SESSIONS).then_some(Shortage::Lopsided)
            }
        }
    }

    /// How many sessions of equal weight would tell as much (Kish's effective sample size).
    fn effective_sessions(&self) -> f64 {
        let square = |of: u64| of as f64 * of as f64;
        square(self.total().of) / self.0.iter().map(|tally| square(tally.of)).sum::<f64>()
    }

    /// Resamples of few sessions vary less than real samples do. This factor makes up for it: the
    /// bias of their spread, times the ratio of Student's quantile to the normal one, as a series.
    fn widening(&self) -> f64 {
        let freedom = self.effective_sessions() - 1.0;
        let student =
            [4.68, 4.715, 3.43, 1.909].iter().fold(0.0, |sum, term| (sum + term) / freedom);
        (1.0 + student) * (1.0 + 1.0 / freedom).sqrt()
    }

    /// Each session's count beyond what the pool's ratio would give it, and its weight.
    fn residuals(&self) -> Vec<Residual> {
        let ratio = self.total().ratio();
        self.0.iter().map(|own| (own.count as f64 - ratio * own.of as f64, own.of as f64)).collect()
    }
}

type Residual = (f64, f64);

/// The interval of B's ratio less A's. Neither pool may have a shortage.
///
/// Each end is the furthest of three, since each of them alone is too near on some real data.
pub(super) fn interval(a: &Pool, b: &Pool) -> [f64; 2] {
    if a > b {
        // The lesser pool draws first, so that swapping the sides only changes the sign.
        let [low, high] = interval(b, a);
        return [-high, -low];
    }
    let mut random = SplitMix64(SEED);
    let mut draw = |like: &Pool, from: &[Residual]| {
        let drawn = like.0.iter().map(|_| from[random.below(from.len())]);
        let (beyond, weight) = drawn.fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        beyond / weight
    };
    let (of_a, of_b) = (a.residuals(), b.residuals());
    let widening = [a, b].map(Pool::widening);
    let own = ends(|| widening[1] * draw(b, &of_b) - widening[0] * draw(a, &of_a));
    // A small side often lacks the rare, costly sessions that the other has, and so seems steady.
    // This asks how far off the difference could be if each side varied as both do.
    let both = [of_a, of_b].concat();
    let shared = ends(|| draw(a, &both) - draw(b, &both));
    // No resample has an event that no session had, so a rare one would get an interval of no width.
    let (a, b) = (a.total(), b.total());
    let least = UNSEEN_EVENTS / a.of.min(b.of) as f64;

    let furthest = [own[0].min(shared[0]).min(-least), own[1].max(shared[1]).max(least)];
    furthest.map(|deviation| b.ratio() - a.ratio() + deviation)
}

/// The values between which all but the tails of the resamples lie.
fn ends(resample: impl FnMut() -> f64) -> [f64; 2] {
    let mut all: Vec<_> = std::iter::repeat_with(resample).take(RESAMPLES).collect();
    all.sort_unstable_by(f64::total_cmp);
    [all[TAIL], all[RESAMPLES - 1 - TAIL]]
}

/// A generator of our own, since a crate's may change its sequence in any release.
struct SplitMix64(u64);

impl SplitMix64 {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.next()) * limit as u128) >> 64) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(sessions: &[(i64, u64)]) -> Pool {
        Pool::new(sessions.iter().map(|&(count, of)| Tally { count, of }))
    }

    #[test]
    fn the_interval_is_the_same_in_every_release_and_mirrors_when_the_sides_swap() {
        let a = pool(&[(30, 100), (12, 80), (41, 150), (9, 60), (22, 90), (35, 120), (18, 70)]);
        let b = pool(&[(52, 110), (33, 60), (70, 140), (28, 75), (49, 95), (61, 100)]);
        let [low, high] = interval(&a, &b);
        assert_eq!([low, high], [0.117_924_991_113_136_09, 0.417_155_219_723_137_24]);
        assert_eq!(interval(&b, &a), [-high, -low]);
    }

    #[test]
    fn the_widening_follows_the_table_of_students_quantiles() {
        for (sessions, quantile) in [(5, 4.604), (11, 3.169), (31, 2.750)] {
            let spread = (sessions as f64 / (sessions - 1) as f64).sqrt();
            let widening = pool(&vec![(0, 1); sessions]).widening();
            assert!((widening / (spread * quantile / 2.576) - 1.0).abs() < 0.005, "{sessions}");
        }
    }

    #[test]
    fn an_event_that_was_never_seen_is_not_ruled_out() {
        let none = pool(&[(0, 1); 23]);
        let [low, high] = interval(&none, &none);
        assert!(low < -0.19 && high > 0.19);
    }

    #[test]
    fn one_session_that_outweighs_the_rest_is_a_shortage() {
        let mut sessions = vec![(1, 10); 30];
        assert_eq!(pool(&sessions).shortage(), None);
        sessions.push((5, 4000));
        assert_eq!(pool(&sessions).shortage(), Some(Shortage::Lopsided));
    }
}
