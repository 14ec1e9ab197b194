//! What is known at a boundary, and which of it fits a damaged spelling.

use std::cell::OnceCell;
use std::vec::IntoIter;

use compaudit_parsers::Problem;

use super::completion::{Completion, Fit, Home, Likeness, Source};
use super::cut_id::{Cut, SHORTEST};
use super::elision::Elision;
use crate::audit::Scope;
use crate::identifier::Class;
use crate::identifier::opaque::{is_hex, is_uuid};
use crate::identifier::opaque_word::{first_part, is_named_after, is_number, stuck_name};
use crate::index::{Catalog, Family, Symbol, Visibility, folded};

/// How many fits are looked at. A spelling with more is ambiguous whatever they are.
const CONSIDERED: usize = 256;

pub(super) struct Knowledge<'a> {
    scope: &'a Scope<'a>,
    /// Why the repository could not be asked.
    git_failure: OnceCell<Problem>,
}

impl<'a> Knowledge<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, git_failure: OnceCell::new() }
    }

    /// Fails if an answer that it gave lacks the repository's objects, because git failed.
    pub fn finish(self) -> Result<(), Problem> {
        self.git_failure.into_inner().map_or(Ok(()), Err)
    }

    /// Whether an id that is not known can be said never to have been seen.
    pub fn is_complete(&self) -> bool {
        let session = self.scope.session;
        self.scope.index.branches.is_complete(self.scope.position)
            && !session.owner(self.scope.position).about.damaged
            && session.capture != compaudit_parsers::Capture::PartialStream
    }

    /// Whether the body, or a longer one that starts with it, is known from outside the summary.
    pub fn has_seen(&self, body: &str) -> bool {
        let secret = [Class::Uuid, Class::Hash]
            .iter()
            .filter_map(|&class| self.scope.index.catalog.get(class, body));
        let in_repository = || !self.objects(body).is_empty();
        secret.into_iter().any(|symbol| !self.scope.index.catalog.is_shown(symbol))
            || self
                .gather(|catalog| catalog.fitting(Family::Opaque, body, ""))
                .any(|fit| !self.is_only_in_summary(&fit))
            || in_repository()
    }

    /// Whether a longer known id of that class starts so.
    pub fn starts(&self, head: &str, class: Class) -> bool {
        let head = folded(head);
        let mut fits = self.gather(|catalog| catalog.fitting(Family::Opaque, &head, ""));
        fits.any(|fit| {
            fit.class == class && (fit.identity.len() > head.len() || class == Class::Hash)
        })
    }

    /// Whether a longer known UUID or record id starts so, which is neither a number nor named after
    /// a commit.
    pub fn starts_uuid_or_record(&self, head: &str) -> bool {
        let head = folded(head);
        let fits: Vec<_> = self.longer(&head, "").collect();
        let has_commit = fits.iter().any(|fit| fit.class == Class::Hash);
        let is_record = |fit: &Fit<'_>| {
            let first = first_part(&fit.identity);
            let is_commit = is_hex(first) && (first.len() <= 12 || has_commit);
            let has_kind = fit.text[..fit.text.len() - fit.identity.len()].ends_with([':', '_']);
            let ends_part = fit.identity[head.len()..].starts_with(['-', '_', '.']);
            is_uuid(&fit.identity) || !is_number(first) && !ends_part && (has_kind || !is_commit)
        };
        fits.iter()
            .any(|fit| fit.class == Class::Uuid || fit.class == Class::Record && is_record(fit))
    }

    /// Whether a tool or the user had written hex digits that are cut so.
    pub fn was_given(&self, cut: &str) -> bool {
        let Scope { index, position, settings, .. } = self.scope;
        index.was_given(*position, cut) || settings.transcripts.given_cuts.contains(cut)
    }

    /// That very word, if the branch has had it as a record.
    pub fn earlier_word(&self, word: &str) -> Option<Symbol> {
        let Scope { index, position, .. } = self.scope;
        index.catalog.get(Class::Record, word).filter(|&symbol| index.was_seen(*position, symbol))
    }

    /// The session's ids that have exactly that body. A body as short as a typical cut counts only
    /// if it is a commit's hash: an agent that once passed `atom:f6b7c841` has not made it an id.
    pub fn with_body(&self, body: &str, prefix: Option<&str>) -> Vec<Symbol> {
        let (catalog, body) = (&self.scope.index.catalog, folded(body));
        let whole = |&symbol: &Symbol| {
            body.len() >= 12
                || !is_hex(&body)
                || prefix.is_none() && catalog.class(symbol) == Class::Hash
        };
        let same = catalog
            .fitting(Family::Opaque, &body, "")
            .take_while(|&symbol| catalog.body(symbol) == body);
        same.filter(|&symbol| self.source(symbol).is_some()).filter(whole).collect()
    }

    /// The session's paths and URLs that are the same as this one.
    pub fn places(&self, spelling: &str) -> Vec<Symbol> {
        let (catalog, whole) = (&self.scope.index.catalog, self.scope.index.paths.whole(spelling));
        let forms = [
            (Class::Path, spelling),
            (Class::Url, spelling),
            (Class::Record, spelling),
            (Class::Path, &whole),
            (Class::Path, &whole.replace('/', "\\")),
        ];
        let known = forms.into_iter().filter_map(|(class, text)| catalog.get(class, text));
        let known = known.flat_map(|symbol| self.scope.index.spellings(symbol));
        known.filter(|&symbol| self.source(symbol).is_some()).collect()
    }

    /// The known ids of which the body is a near miss.
    pub fn near(&self, body: &str) -> Completion {
        let fits = self.gather(|catalog| catalog.near(body));
        let fits = fits.filter(|fit| !self.is_only_in_summary(fit)).collect();
        Completion { resolution: None, ..Completion::of(self.scope, fits) }
    }

    /// The whole ids that a cut one may stand for.
    pub fn complete_id(&self, cut: &Cut<'_>) -> Completion {
        Completion::of(self.scope, self.ids(cut))
    }

    /// The whole paths and URLs that start and end so.
    pub fn complete_place(&self, head: &str, tail: &str) -> Completion {
        let rooted = |fit: Fit<'a>| match fit.class {
            Class::Path => {
                Fit { identity: self.scope.index.paths.key(&fit.text).into_owned().into(), ..fit }
            }
            _ => fit,
        };
        let elision = Elision::new(&self.scope.index.paths, head, tail);
        let fits = self.gather(|catalog| elision.fits(catalog, CONSIDERED));
        Completion::of(self.scope, fits.map(rooted).collect())
    }

    fn ids(&self, cut: &Cut<'_>) -> Vec<Fit<'a>> {
        let head = folded(cut.head);
        let tail = folded(cut.tail);
        let keeps_enough = |fit: &Fit<'_>| {
            let name = stuck_name(&fit.identity).min(head.len());
            name == 0 || head.len() - name + tail.len() >= SHORTEST
        };
        let mut fits: Vec<_> = self.longer(&head, &tail).filter(keeps_enough).collect();
        if !cut.prefix.ends_with(':') {
            fits.extend(
                self.objects(&head).into_iter().filter(|fit| fit.identity.ends_with(&*tail)),
            );
        }
        // A name that starts with a short hash is not what a cut of that hash means.
        let commits = fits.iter().filter(|fit| fit.class == Class::Hash);
        let commits: Vec<_> = commits.map(|fit| fit.identity.clone()).collect();
        fits.retain(|fit| !commits.iter().any(|commit| is_named_after(&fit.identity, commit)));
        for fit in &mut fits {
            fit.likeness = likeness(fit, cut.prefix);
        }
        // `atom:f6b7…` means an atom if there is one, but a bare copy of that atom's body completes it too.
        let named = fits.iter().filter(|fit| fit.likeness == Likeness::SamePrefix);
        let named: Vec<_> = named.map(|fit| fit.identity.clone()).collect();
        let is_meant = |fit: &Fit<'_>| named.iter().any(|body| fit.identity.starts_with(&**body));
        fits.retain(|fit| named.is_empty() || is_meant(fit));
        fits
    }

    /// The known ids whose body starts and ends so, and has more in between.
    fn longer(&self, head: &str, tail: &str) -> impl Iterator<Item = Fit<'a>> + use<'a> {
        let kept = head.len() + tail.len();
        let known = self.gather(|catalog| catalog.fitting(Family::Opaque, head, tail));
        known.filter(move |fit| fit.identity.len() > kept)
    }

    fn objects(&self, head: &str) -> Vec<Fit<'a>> {
        let Some(repository) = &self.scope.settings.repository else { return Vec::new() };
        if !is_hex(head) {
            return Vec::new();
        }
        let objects = repository.objects(head).unwrap_or_else(|problem| {
            self.git_failure.get_or_init(|| problem);
            Vec::new()
        });
        let fit = |object: String| Fit {
            identity: object.clone().into(),
            text: object.into(),
            class: Class::Hash,
            source: Source::External,
            visibility: Visibility::Shown,
            home: Home::Repository(repository.location()),
            likeness: Likeness::Plain,
        };
        objects.into_iter().map(fit).collect()
    }

    /// What `search` finds in the session as far as it is known here, and in the other catalogues.
    fn gather<I: IntoIterator<Item = Symbol>>(
        &self,
        search: impl Fn(&'a Catalog) -> I,
    ) -> IntoIter<Fit<'a>> {
        let search = |catalog| search(catalog).into_iter().take(CONSIDERED);
        let fit = |catalog: &'a Catalog, symbol, source, home| Fit {
            identity: catalog.body(symbol).into(),
            text: catalog.text(symbol).into(),
            class: catalog.class(symbol),
            source,
            visibility: catalog.visibility(symbol),
            home,
            likeness: Likeness::Plain,
        };
        let (catalog, settings) = (&self.scope.index.catalog, self.scope.settings);
        let own = |symbol| Some(fit(catalog, symbol, self.source(symbol)?, Home::Session(symbol)));
        let mut fits: Vec<_> = search(catalog).filter_map(own).collect();
        for (ids, source) in
            [(&settings.known_ids, Source::External), (&settings.transcripts, Source::Earlier)]
        {
            let other = |symbol| fit(&ids.catalog, symbol, source, Home::Text(ids, symbol));
            fits.extend(search(&ids.catalog).map(other));
        }
        fits.into_iter()
    }

    fn source(&self, symbol: Symbol) -> Option<Source> {
        let earlier = || self.was_seen(symbol).then_some(Source::Earlier);
        self.scope.after.carriers(symbol).map(|_| Source::Context).or_else(earlier)
    }

    fn is_only_in_summary(&self, fit: &Fit<'_>) -> bool {
        let Home::Session(symbol) = fit.home else { return false };
        !self.scope.after.attests(symbol) && !self.was_seen(symbol)
    }

    /// The window before mostly has the answer, which spares a table of all branches. It knows a
    /// path also by spellings that come only later, so that is looked up.
    fn was_seen(&self, symbol: Symbol) -> bool {
        let Scope { index, position, before, .. } = self.scope;
        index.catalog.class(symbol).is_opaque() && before.slot(symbol).is_some()
            || index.was_seen(*position, symbol)
    }
}

fn likeness(fit: &Fit<'_>, cut_prefix: &str) -> Likeness {
    let prefix = &fit.text[..fit.text.len() - fit.identity.len()];
    if !prefix.is_empty() && prefix == cut_prefix {
        Likeness::SamePrefix
    } else if prefix.ends_with('-') {
        Likeness::Derived
    } else {
        Likeness::Plain
    }
}
