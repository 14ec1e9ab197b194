//! Gives each boundary its windows, once the whole conversation has been read.

use std::iter::successors;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::branches::{Branches, last_copy};
use super::context::{Context, Landing, Point, Replies, landings, system_prompt};
use super::line::Id;
use super::links::Links;
use super::start::{self, Start};
use super::tree::{Claim, Compaction, Doubt, Kept, RowId, RowKind, Tree};
use crate::model::Line;
use crate::{Boundary, Fidelity, Previous, Session, Usage, Window};

/// Each branch costs a walk back to its boundary, so only this many are followed from one.
const BRANCHES_FOLLOWED: usize = 256;

/// Returns the start of each fork that leaves from one of those rows.
pub(super) fn build(
    mut tree: Tree,
    links: Links,
    fork_points: Vec<(Id, Line)>,
    session: &mut Session,
) -> FxHashMap<Id, Rc<Start>> {
    let replies = Replies::of(&tree);
    for index in 0..tree.compactions.len() {
        tree.compactions[index].kept = kept(&tree.compactions[index], &tree, &links, &replies);
    }
    let newest = links.last();
    let ids = if fork_points.is_empty() { Vec::new() } else { links.ids(&tree) };
    let fork_points: Vec<_> =
        fork_points.into_iter().filter_map(|(id, line)| Some((id, links.row(id)?, line))).collect();
    drop(links);

    let (branches, landings) = (Branches::of(&tree, newest), landings(&tree, &replies));
    let history = History { tree: &tree, replies, landings, branches };
    session.boundaries = (0..tree.marks.len()).map(|index| history.boundary(index)).collect();
    session.usage = history.usage();
    if let Some(newest) = newest {
        session.live = history.context(Point::after(newest)).window();
        session.head = history.branches.mark(newest);
    }
    let start = |(id, row, line)| (id, Rc::new(history.start(row, line, &ids, &session.usage)));
    fork_points.into_iter().map(start).collect()
}

/// Finds the rows that a compaction says it kept. Those of earlier compactions must be known.
fn kept(compaction: &Compaction, tree: &Tree, links: &Links, replies: &Replies) -> Kept {
    let own = compaction.row;
    let claimed = match compaction.claim {
        Claim::Nothing => Vec::new(),
        Claim::Listed(ref ids) => ids.iter().filter_map(|&id| links.row(id)).collect(),
        Claim::Segment { head, tail } => match tail.and_then(|tail| links.row(tail)) {
            Some(leaf) if leaf < own => {
                let mut rows = Context::at(Point { leaf, until: own }, tree, replies, &[]).rows;
                let head = head.and_then(|head| links.row(head));
                let dropped = rows.iter().position(|&row| Some(row) == head).unwrap_or(rows.len());
                rows.split_off(if compaction.keeps_start { 0 } else { dropped })
            }
            below => below.into_iter().collect(),
        },
    };
    let mut kept = Kept::default();
    for row in claimed {
        if row < own && kept.set.insert(row) {
            kept.rows.push(row);
        } else if row > own && tree.compaction_above(row).is_some_and(|above| above.row == own) {
            kept.last_below = kept.last_below.max(Some(row));
        }
    }
    kept
}

struct History<'a> {
    tree: &'a Tree,
    replies: Replies,
    landings: Vec<Landing>,
    branches: Branches,
}

impl History<'_> {
    fn context(&self, point: Point) -> Context<'_> {
        Context::at(point, self.tree, &self.replies, &self.landings)
    }

    /// A context whose `rows` has all of those that come after `row`.
    fn context_since(&self, row: RowId, point: Point) -> Context<'_> {
        let earlier = self.landings.partition_point(|landing| landing.row <= row);
        Context::at(point, self.tree, &self.replies, &self.landings[..earlier])
    }

    fn boundary(&self, index: usize) -> Boundary {
        let (tree, span) = (self.tree, &self.branches.spans[index]);
        let (row, mut boundary) = (tree.marks[index].row, tree.marks[index].boundary.clone());
        let compaction = tree.compaction_at(row);
        if let Some(compaction) = compaction {
            let rechained = compaction.kept.last_below.is_some();
            boundary.inherited |= rechained;
            if rechained || boundary.inherited && compaction.partial {
                boundary.fidelity =
                    Fidelity::Partial("a fork's copy, without all that was dropped");
            }
        }
        if let Some(doubt) = tree[row].doubt {
            boundary.fidelity.lower(doubt.fidelity());
        }
        self.look_back(row, &mut boundary);

        let request = span.first_reply.and_then(|reply| Point::before(reply, tree));
        let mut after = self.context_since(row, request.unwrap_or(Point::after(span.last_row)));
        // A rewind can leave the summary behind before any request has carried it.
        if let Some(summary) = compaction.and_then(|compaction| compaction.summary)
            && !after.rows.contains(&summary)
        {
            after = self.context(Point::after(summary));
        }
        boundary.after = after.window();
        boundary.fidelity.lower(after.fidelity());
        let next_request = span.first_reply.and_then(|reply| tree.request_at(reply));
        boundary.tokens_after = boundary.tokens_after.or(next_request.map(|next| next.tokens));

        let ends = span.ends.iter().take(BRANCHES_FOLLOWED);
        boundary.followed = ends.map(|&end| self.followed(row, end)).collect();
        if boundary.followed.iter().all(Window::is_empty) {
            boundary.followed.clear();
        }
        if span.ends.len() > BRANCHES_FOLLOWED {
            boundary.fidelity.lower(Fidelity::Approximate("only the newest branches are followed"));
        }
        boundary
    }

    /// Fills in what the history above a boundary's row says.
    fn look_back(&self, row: RowId, boundary: &mut Boundary) {
        let tree = self.tree;
        let Some(before) = Point::before(row, tree).map(|point| self.context(point)) else {
            boundary.previous = Previous::Unknown;
            return boundary.fidelity.lower(Doubt::StartMissing.fidelity());
        };
        boundary.fidelity.lower(before.fidelity());
        boundary.previous = match tree.predecessor(row).and_then(|above| self.branches.mark(above))
        {
            None if before.is_headless() => Previous::Unknown,
            previous => previous.into(),
        };
        // A microcompaction's own `preTokens` counts only tool results, so the last request serves.
        let last_request = || {
            let history = successors(tree.predecessor(row), |&row| tree.predecessor(row));
            let mut recent = history.take_while(|&row| tree.mark_at(row).is_none());
            Some(recent.find_map(|row| tree.request_at(row))?.tokens)
        };
        boundary.tokens_before = boundary.tokens_before.or_else(last_request);
        // An unlisted clearing would otherwise look as if it had lost nothing.
        if tree[row].doubt != Some(Doubt::UnlistedClearing) {
            boundary.before = Some(before.window());
        }
    }

    /// What happened on one branch, from the first prompt or reply after the boundary at `row`.
    fn followed(&self, row: RowId, end: Point) -> Window {
        let tree = self.tree;
        let restated = last_copy(tree, row);
        let is_step = |row: RowId| matches!(tree[row].kind, RowKind::Prompt | RowKind::Assistant);
        let rows = self.context_since(row, end).rows.into_iter().filter(|&row| row > restated);
        rows.skip_while(|&row| !is_step(row)).map(|row| tree[row].entries.clone()).collect()
    }

    fn start(&self, row: RowId, line: Line, ids: &[Option<Id>], usage: &[Usage]) -> Start {
        let tree = self.tree;
        let point = Point::after(row);
        let head = |mark: usize| (mark, self.followed(tree.marks[mark].row, point));
        Start {
            line,
            system_prompt: system_prompt(tree, point.until),
            rows: start::rows(&Context::at(point, tree, &self.replies, &[]), tree, ids),
            head: self.branches.mark(row).map(head),
            last_request: usage
                .partition_point(|request| request.stamp.line() < line)
                .checked_sub(1),
        }
    }

    fn usage(&self) -> Vec<Usage> {
        let live = self.tree.requests.iter().filter(|request| self.branches.is_live(request.reply));
        live.filter_map(|request| {
            let since = self.branches.mark(request.reply);
            let restated = since.map(|mark| last_copy(self.tree, self.tree.marks[mark].row));
            let usage = Usage { stamp: request.stamp, tokens: request.tokens, since };
            (Some(request.reply) > restated).then_some(usage)
        })
        .collect()
    }
}
