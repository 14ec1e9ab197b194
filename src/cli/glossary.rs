//! The words of the reports, as `compaudit explain` defines them. `docs/measures.md` has the detail.

/// Words that the meaning of another word explains.
pub(super) const EXPLAINED_UNDER: &[(&str, &str)] = &[
    ("altered", "fate"),
    ("approximate", "fidelity"),
    ("dropped", "evicted"),
    ("exact", "fidelity"),
    ("kept", "fate"),
    ("lost", "fate"),
    ("partial", "fidelity"),
    ("truncated", "fate"),
    ("unknown", "fate"),
    ("unreadable", "opaque"),
];

/// Each word with its meaning, those that belong together side by side.
pub(super) const WORDS: &[(&str, &str)] = &[
    ("harness", "The program that runs a coding agent, such as Claude Code."),
    ("store", "What a harness keeps on disk: a file, a folder or a database."),
    ("session", "One conversation. A sub-agent is a session with a parent."),
    ("branch", "One line of a session's history. A rewind starts another."),
    ("boundary", "A point in a session where context was lost: a compaction, a prune or a slide."),
    ("compaction", "A boundary at which the history was replaced by a summary, or dropped."),
    ("prune", "A boundary at which only tool output was cleared. Totals count prunes apart."),
    (
        "slide",
        "A boundary at which a sliding window dropped its oldest turns. Totals leave slides out.",
    ),
    ("summary", "The text that takes the history's place at a compaction."),
    ("reset", "A compaction that dropped the history and left no summary."),
    (
        "opaque",
        "A compaction whose summary is encrypted or not on disk. What is missing after it is \
         unknown, not lost.",
    ),
    (
        "window",
        "The context on one side of a boundary: just before it, or in the first request after it.",
    ),
    ("tail", "The recent messages that a harness keeps beside the summary."),
    ("generation", "1 for the first summary on a branch, 2 for a summary of that one, and so on."),
    ("trigger", "What set a compaction off: manual (the user), auto (the harness) or unknown."),
    (
        "fidelity",
        "How faithful a boundary's windows are: exact (what the harness sent), approximate \
         (rebuilt with something that is not stored) or partial (some history is missing).",
    ),
    (
        "identifier",
        "A name that is of use only if it is exact: a path, URL, UUID, hash, record id or ticket.",
    ),
    (
        "record",
        "An id made of a prefix and a random body, such as `cus_Nf3kQz8w`; an ARN; or any word that \
         nobody could guess, if the user or the agent wrote it or a call passed it.",
    ),
    (
        "needle",
        "A phrase that is followed like an identifier: one of yours from --needles, or a key \
         phrase of a skill.",
    ),
    (
        "cited",
        "Written by the user, the assistant or a tool call, and not only printed by a tool. One \
         directory listing can swamp the count of all identifiers, but not this one.",
    ),
    (
        "fate",
        "What became of an identifier: kept (whole), respelled, truncated (only a cut form), \
         altered (only a near miss), unknown (perhaps in a summary that cannot be read) or lost.",
    ),
    (
        "respelled",
        "Still there in another spelling that can only mean it, such as a relative path or a \
         commit's short hash.",
    ),
    ("survival", "The share of the identifiers before a boundary that are kept verbatim after it."),
    (
        "findable",
        "The share of the cited identifiers that are kept or respelled, without the help of \
         compaudit's brief. It is the fairest single figure for a summary.",
    ),
    ("decay", "What is left of one window's identifiers after each later boundary."),
    (
        "quoted",
        "A message of the user's is quoted if most of its words are in the summary, or in a \
         message that was kept. A paraphrase is not recognised, so one that is not quoted need \
         not be lost.",
    ),
    (
        "cost",
        "What a compaction took, in weighted tokens: the summariser's request, filling the cache \
         again, and reading files again. The last is net of the usual, which is what as many calls \
         read again in the same session when no compaction comes between. It also takes a pause.",
    ),
    ("pause", "How long the work stood still while the summary was written."),
    (
        "weighted",
        "Weighted tokens count a bill without prices: plain input is 1, a cache read 0.1, a cache \
         write 1.25 (2 for an hour) and output 5. `[weights]` in compaudit.toml changes them.",
    ),
    (
        "threshold",
        "The size of the context at which a harness compacts. `compaudit threshold` estimates \
         what other sizes would have cost.",
    ),
    (
        "back-test",
        "A check of `threshold`: each session that really compacted is replayed at its own \
         threshold, and the result is set against its recorded bill.",
    ),
    ("evicted", "A skill is evicted, or dropped, when its instructions have left the context."),
    ("blind", "An evicted skill is used blind if the agent uses it without reading it again."),
    ("cssr", "The share of the loaded skills' needles that are in the new context."),
    (
        "ear",
        "Of the evicted skills that were needed, the share that the agent tried to read again.",
    ),
    ("bhr", "Of the evicted skills that were needed, the share that the agent used blind."),
    (
        "aftermath",
        "What followed a boundary, which it need not have caused: the identifiers that came back \
         into use, the calls that failed and the user's next messages.",
    ),
    ("finding", "A fault that a rule found in a compaction. It can fail `check`."),
    (
        "lead",
        "Something that followed a boundary and is worth a look. It is no proof of harm, and \
         never fails `check`.",
    ),
    (
        "cause",
        "The place before a boundary that held what a lead's call lacked. The call itself is the \
         symptom.",
    ),
    (
        "outward",
        "An outward action changes something outside the checkout: a comment, a ticket, a message \
         or a release. A push is none.",
    ),
    (
        "rank",
        "The order in which to look at boundaries: by the leads that show work going wrong, then \
         by summaries that failed or misquote, errors, other leads, warnings and reading again.",
    ),
    (
        "story",
        "What was going on at a boundary and what came of it: the last requests, the end of the \
         summary, the first calls, every later message of the user, later failures and outward \
         calls, and the leads. `show` opens with it, and `review` tells many.",
    ),
    ("brief", "What `recover` prints and the hook hands to the agent after a compaction."),
    (
        "ledger",
        "A file of every identifier and skill in the live context, which the agent can search. The \
         hook writes it before a compaction, and so does `recover --ledger`.",
    ),
    ("restored", "Kept only because compaudit's brief gave it back."),
    ("repaired", "A finding is repaired if the brief corrected it before any call used it."),
    ("baseline", "A file of accepted findings, which `check --baseline` leaves out."),
    (
        "confound",
        "Another way in which the two sides of `compare` differ, such as the harness's release. \
         It may explain a verdict.",
    ),
    (
        "inconclusive",
        "A measure of `compare` whose interval holds zero, but a large difference too. More \
         sessions would narrow it.",
    ),
    (
        "extractor",
        "The version of the rules that recognise identifiers, with a digest of your needles, \
         classes and ignore patterns. Counts from different extractors cannot be compared.",
    ),
    ("unreadable-store", "A store could not be read, or not to its end. `check` exits 2."),
    (
        "incomplete-store",
        "A part that the audit needs is missing or of an unknown version, or a transcript needs a \
         step first, such as `git lfs pull`. `check` exits 2. To leave the file out, use --exclude.",
    ),
    ("no-session", "There was no session to check. `check` exits 2 unless --allow-empty is given."),
    ("damaged-record", "A record is damaged. Every whole record was still read."),
    (
        "unchecked-file",
        "A conversation cannot show a compaction, or its harness is not supported. It fails \
         `check` only with --fail-on-unknown.",
    ),
    (
        "unchecked-boundary",
        "A summary cannot be read, so no rule could look at it. It fails `check` only with \
         --fail-on-unknown.",
    ),
];
