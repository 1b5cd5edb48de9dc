//! deja's tokenizer in the form that tantivy asks for.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::text::tokens;

/// Keeps its tokens between texts, so that their strings are allocated once.
#[derive(Clone, Default)]
pub struct Analyzer(Vec<Token>);

pub struct Stream<'a> {
    tokens: &'a mut [Token],
    taken: usize,
}

impl Tokenizer for Analyzer {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        let mut count = 0;
        tokens::tokenize_document(text, |token| {
            if count == self.0.len() {
                self.0.push(Token::default());
            }
            let slot = &mut self.0[count];
            token.term.clone_into(&mut slot.text);
            slot.position = token.position;
            slot.offset_from = token.bytes.start;
            slot.offset_to = token.bytes.end;
            count += 1;
        });
        Stream {
            tokens: &mut self.0[..count],
            taken: 0,
        }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        self.taken += 1;
        self.taken <= self.tokens.len()
    }

    fn token(&self) -> &Token {
        &self.tokens[self.taken - 1]
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.tokens[self.taken - 1]
    }
}
