//! The agent's to-do list, which it keeps by running SQL on a table named `todos`.
//!
//! Only the two forms that the harness teaches are read: `INSERT … (columns) VALUES …`, and
//! `UPDATE … SET status = … WHERE id …`.

use crate::model::{Action, Todo};

#[derive(PartialEq)]
enum Token {
    /// A keyword or a name, in lower case.
    Word(String),
    Quoted(String),
    Mark(char),
}

impl Token {
    fn is(&self, word: &str) -> bool {
        matches!(self, Self::Word(own) if own == word)
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Word(text) | Self::Quoted(text) => Some(text),
            Self::Mark(_) => None,
        }
    }
}

pub(super) fn changes(query: &str) -> Option<Action> {
    let tokens = tokens(query);
    let statements = tokens.split(|token| *token == Token::Mark(';'));
    let todos: Vec<_> = statements.filter_map(statement).flatten().collect();
    (!todos.is_empty()).then_some(Action::Plan { replace: false, todos })
}

fn statement(tokens: &[Token]) -> Option<Vec<Todo>> {
    let (verb, rest) = split_at_word(tokens, "todos")?;
    match verb {
        [first, .., last] if first.is("insert") && last.is("into") => {
            let (columns, rows) = split_at_word(rest, "values")?;
            let columns: Vec<_> = columns.iter().filter_map(Token::text).collect();
            let row = |row: &[Token]| {
                let values: Vec<_> = row.iter().filter_map(Token::text).collect();
                let value =
                    |name| values.get(columns.iter().position(|&own| own == name)?).copied();
                let (id, text) = (value("id")?.to_owned(), value("title")?.to_owned());
                Some(Todo { id: Some(id), text: Some(text), done: value("status") == Some("done") })
            };
            Some(rows.split(|token| *token == Token::Mark(')')).filter_map(row).collect())
        }
        [first] if first.is("update") => {
            let (changes, condition) = split_at_word(rest, "where")?;
            let status = split_at_word(changes, "status")?.1.iter().find_map(Token::text)?;
            let (column, ids) = condition.split_first()?;
            let is_id = |token: &&Token| matches!(token, Token::Quoted(_));
            let listed =
                ids.iter().take_while(|own| !matches!(own, Token::Word(word) if word != "in"));
            let ids = listed.filter(is_id).filter_map(Token::text);
            let todo =
                |id: &str| Todo { id: Some(id.to_owned()), text: None, done: status == "done" };
            column.is("id").then(|| ids.map(todo).collect())
        }
        _ => None,
    }
}

fn split_at_word<'a>(tokens: &'a [Token], word: &str) -> Option<(&'a [Token], &'a [Token])> {
    let place = tokens.iter().position(|token| token.is(word))?;
    Some((&tokens[..place], &tokens[place + 1..]))
}

fn tokens(query: &str) -> Vec<Token> {
    let (mut tokens, mut chars) = (Vec::new(), query.chars().peekable());
    let in_word = |c: &char| c.is_alphanumeric() || *c == '_';
    while let Some(first) = chars.next() {
        if first == '\'' {
            // A quotation mark within a string is doubled.
            let inside = || {
                chars.next().and_then(|c| if c == '\'' { chars.next_if_eq(&c) } else { Some(c) })
            };
            tokens.push(Token::Quoted(std::iter::from_fn(inside).collect()));
        } else if in_word(&first) {
            let word: String =
                std::iter::successors(Some(first), |_| chars.next_if(in_word)).collect();
            tokens.push(Token::Word(word.to_lowercase()));
        } else if !first.is_whitespace() {
            tokens.push(Token::Mark(first));
        }
    }
    tokens
}
