- id: compaudit
  name: compaudit (transcripts)
  description: Fail when a compaction in a committed transcript cut an id
  language: rust
  entry: compaudit check
  files: ^transcripts/.*\.jsonl(\.gz|\.zst)?$
  # One run sees all the files, so that a boundary which a fork copied counts once.
  require_serial: true

- id: compaudit-text
  name: compaudit (notes)
  description: Fail when a hand-off note holds a cut id
  language: rust
  entry: compaudit check
  # The file names follow, so --text must stay last in any args that replace these.
  args: [--repo, ., --text]
  files: (?i)(^|/)(hand-?off|progress)[^/]*\.(md|txt)$
  require_serial: true
