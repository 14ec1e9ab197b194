//! The evidence of one boundary.
//!
//! An [`Auditor`] reads the session's [`Index`] and a boundary's own windows, and audits no other
//! boundary. Each kind of evidence has a file: the identifiers in the windows (`windows`), the
//! damaged spellings in the summary (`damage`), the fates, the files, the skills and what followed.
//!
//! Every boundary is audited whole, at one depth. Only its [`Lists`], which can be as long as its
//! windows, and its counts of the user's messages are made on request.

mod aftermath;
mod cost;
mod course;
mod damage;
mod damaged_ids;
mod decay;
mod evidence;
mod fate;
mod files;
mod leads;
mod lists;
mod messages;
mod misquotation;
mod repair;
mod respelling;
mod sequel;
mod skills;
mod staying;
mod story;
mod summary;
mod tally;
mod windows;
mod work;

use std::sync::OnceLock;

use compaudit_parsers::{self as parsers, Problem};
use rustc_hash::FxHashMap;

pub(crate) use self::course::Course;
pub(crate) use self::damage::{Damage, Form};
pub(crate) use self::damaged_ids::DamagedIds;
pub(crate) use self::evidence::{Evidence, Lineage, Record};
use self::fate::Fates;
pub(crate) use self::fate::{FollowedFate, Survivors};
pub(crate) use self::lists::Lists;
pub(crate) use self::messages::{quoted_messages, quoting_texts};
pub(crate) use self::misquotation::Misquotation;
use self::repair::Told;
use self::sequel::Sequel;
use self::staying::Staying;
pub(crate) use self::summary::SummaryText;
use self::windows::{After, Before};
pub(crate) use self::work::OpenWork;
use crate::Settings;
use crate::index::{Index, Symbol};
use crate::report::FileCounts;

/// Audits the boundaries of one session, in any order and on any thread.
pub(crate) struct Auditor<'a> {
    index: &'a Index<'a>,
    settings: &'a Settings,
    /// Identifiers whose fate is wanted even at a prune that does not touch them.
    followed: Vec<Symbol>,
    /// By the position of each prune.
    staying: OnceLock<FxHashMap<usize, Staying>>,
}

/// What each kind of evidence is worked out from.
struct Scope<'a> {
    session: &'a parsers::Session,
    settings: &'a Settings,
    index: &'a Index<'a>,
    /// The boundary's index in the session.
    position: usize,
    boundary: &'a parsers::Boundary,
    before: Before,
    after: After,
    sequel: Sequel,
    told: OnceLock<Told>,
}

impl<'a> Auditor<'a> {
    pub fn new(index: &'a Index<'a>, settings: &'a Settings) -> Self {
        Self::following(index, settings, Vec::new())
    }

    /// One that can tell the [fates](Self::followed_fates) of those identifiers.
    pub fn following(index: &'a Index<'a>, settings: &'a Settings, followed: Vec<Symbol>) -> Self {
        Self { index, settings, followed, staying: OnceLock::new() }
    }

    /// Audits the boundary at that position in the session.
    pub fn evidence(&self, position: usize) -> Result<Evidence, Problem> {
        let scope = &self.scope(position);
        let boundary = scope.boundary;
        let summary = summary::of(scope);
        let damage = damage::find(scope, &summary)?;
        let fates = Fates::new(scope, &damage);
        let files = files::of(scope, &fates);
        let skills = skills::of(scope);
        let cost = boundary.before.as_ref().map(|_| cost::of(scope, FileCounts::of(&files.listed)));
        let known = leads::Known {
            summary: &summary,
            damage: &damage.spellings,
            files: &files,
            skills: &skills,
            cost,
        };
        Ok(Evidence {
            record: Record::of(self.index, position),
            lineage: Lineage::of(self.index, position),
            course: boundary.is_compaction().then(|| course::of(scope)),
            misquotations: misquotation::find(scope, &summary),
            survivors: fates.survivors(scope),
            leads: leads::of(scope, &known),
            aftermath: aftermath::of(scope, &fates, &damage.spellings, &files),
            summary,
            damage: damage.spellings,
            files: files.listed,
            skills,
            cost,
        })
    }

    /// Only the damaged spellings in that boundary's summary.
    pub fn damage(&self, position: usize) -> Result<Vec<Damage>, Problem> {
        let scope = &self.scope(position);
        Ok(damage::find(scope, &summary::of(scope))?.spellings)
    }

    /// What became of the followed identifiers that were in the context before that boundary.
    pub fn followed_fates(&self, position: usize) -> Result<Vec<FollowedFate>, Problem> {
        let scope = &self.scope(position);
        let damage = damage::find(scope, &summary::of(scope))?;
        Ok(Fates::new(scope, &damage).of_each(scope, &self.followed))
    }

    /// Of a prune's windows it holds only what the prune concerns, and the sums of the rest.
    fn scope(&self, position: usize) -> Scope<'a> {
        if self.index.session.boundaries[position].is_compaction() {
            return self.whole_scope(position);
        }
        let prunes =
            self.staying.get_or_init(|| staying::at_each_prune(self.index, &self.followed));
        self.scope_around(position, prunes.get(&position))
    }

    fn whole_scope(&self, position: usize) -> Scope<'a> {
        self.scope_around(position, None)
    }

    fn scope_around(&self, position: usize, staying: Option<&Staying>) -> Scope<'a> {
        let Self { index, settings, .. } = *self;
        let boundary = &index.session.boundaries[position];
        let before = Before::new(index, boundary, staying);
        Scope {
            session: index.session,
            settings,
            index,
            position,
            boundary,
            after: After::new(index, boundary, &before, staying),
            before,
            sequel: Sequel::new(index, position),
            told: OnceLock::new(),
        }
    }
}

impl Scope<'_> {
    /// What compaudit itself told the agent after the boundary.
    fn told(&self) -> &Told {
        self.told.get_or_init(|| Told::new(self))
    }
}
