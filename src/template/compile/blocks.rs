//! Tracks the nesting of `if` and `for` blocks during compilation, and turns simple `if` blocks
//! into shortcuts that need no Tera.

use super::Compiler;
use super::variables::Assignments;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::Reads;
use crate::template::Shortcut;
use crate::template::condition::Condition;
use crate::template::expression::Expression;
use crate::template::lexer::Token;

/// Tera's parser recurses for each `elif`, so too many would overflow the stack.
const MAX_ELIFS: usize = 250;

/// An open `if` or `for`.
pub struct Block {
    opener: Place,
    is_loop: bool,
    /// The inputs that the conditions of this block and of the enclosing blocks read.
    pub reads: Reads,
    /// The `elif` sites so far. No code can run just before an `elif` is tested, so each later
    /// branch prints their indexes to the trace instead.
    elifs: Vec<usize>,
    has_else: bool,
    simple: Option<SimpleIf>,
    /// The position in the assignment log at which the current branch starts.
    branch_start: usize,
    /// The assignments that every finished branch has made.
    in_all_branches: Option<Assignments>,
}

/// An `if` with a simple condition. It becomes a shortcut unless its body needs Tera.
struct SimpleIf {
    condition: Condition,
    site: usize,
    else_site: Option<usize>,
    /// The program's statement count before the `if`.
    statements: usize,
}

impl Compiler<'_> {
    /// Opens an `if` or `for` block. `statements` is the program's statement count before its tag.
    pub(super) fn open_block(
        &mut self,
        is_loop: bool,
        site: usize,
        (tokens, expression): (&[Token], &Expression),
        statements: usize,
    ) {
        let opener = &self.sites[site];
        let simple = (!is_loop && self.allows_shortcut())
            .then(|| Condition::parse(tokens, expression, &opener.mentions))
            .flatten()
            .map(|condition| SimpleIf { condition, site, else_site: None, statements });
        let (reads, opener, elifs) = (opener.reads.clone(), opener.place(), Vec::new());
        let (branch_start, in_all_branches) = (self.variables.start_branch(), None);
        let has_else = false;
        self.blocks.push(Block {
            opener,
            is_loop,
            reads,
            elifs,
            has_else,
            simple,
            branch_start,
            in_all_branches,
        });
        if is_loop {
            self.variables.enter_loop();
        }
    }

    pub(super) fn require_closed_blocks(&self) -> Result<()> {
        let Some(block) = self.blocks.last() else { return Ok(()) };
        let end = if block.is_loop { "endfor" } else { "endif" };
        Diagnostic::error("this block is never closed")
            .at(block.opener.clone())
            .hint(format!("add `{{% {end} %}}`"))
            .into()
    }

    /// Ends the current branch at an `elif`, an `else` or an end tag.
    pub(super) fn end_branch(&mut self, keyword: &str, place: Place) -> Result<()> {
        let fits = |block: &&mut Block| match keyword {
            "endfor" => block.is_loop,
            "endif" => !block.is_loop,
            "elif" => !block.is_loop && !block.has_else,
            _ => !block.has_else,
        };
        let Some(block) = self.blocks.last_mut().filter(fits) else {
            return Diagnostic::error(format!(
                "this `{keyword}` does not match the enclosing block"
            ))
            .at(place)
            .hint("check the `if` and `for` tags above it")
            .into();
        };
        let mut assigned = self.variables.end_branch(block.branch_start);
        // A loop's `else` is outside the loop's scope. No assignment in the loop body is certain,
        // because `break` may skip it.
        if block.is_loop && !block.has_else {
            self.variables.leave_loop();
            assigned.clear();
        }
        let in_all = block.in_all_branches.get_or_insert_with(|| assigned.clone());
        in_all.retain(|assignment| assigned.contains(assignment));
        if block.has_else {
            in_all.drain().for_each(|assignment| self.variables.make_certain(assignment));
        }
        Ok(())
    }

    /// Emits the code for an `elif`, an `else` or an end tag. An end tag also closes the block.
    pub(super) fn continue_block(
        &mut self,
        keyword: &str,
        site: usize,
        write_code: impl FnOnce(&mut String),
    ) -> Result<()> {
        let Some(mut block) = self.blocks.pop() else { return Ok(()) };
        if keyword.starts_with("end") {
            if !block.has_else && !block.elifs.is_empty() {
                self.program.tag(|code| code.push_str("else"));
                self.program.report(&block.elifs);
            }
            self.program.tag(write_code);
            block.simple.into_iter().for_each(|simple| self.take_shortcut(simple, site));
            return Ok(());
        }
        block.elifs.extend((keyword == "elif").then_some(site));
        if self.blocks.iter().chain([&block]).map(|open| open.elifs.len()).sum::<usize>()
            > MAX_ELIFS
        {
            return Diagnostic::error(format!("there are more than {MAX_ELIFS} `elif` branches"))
                .at(self.sites[site].place())
                .hint("look the value up in a map instead")
                .into();
        }
        block.has_else = keyword == "else";
        block.simple = block
            .simple
            .filter(|_| block.has_else)
            .map(|it| SimpleIf { else_site: Some(site), ..it });
        block.reads = self.sites[site].reads.clone();
        self.program.tag(write_code);
        self.program.report(&block.elifs);
        self.blocks.push(block);
        Ok(())
    }

    /// Replaces the Tera code of a finished `if` with a shortcut, unless its body needs Tera.
    fn take_shortcut(&mut self, simple: SimpleIf, endif: usize) {
        let SimpleIf { condition, site, else_site, statements } = simple;
        let jumps = Vec::from_iter(else_site.into_iter().chain([endif]));
        let has_only_its_own_tags = self.program.statements() == statements + 1 + jumps.len();
        if has_only_its_own_tags {
            self.program.rewind(site, statements);
            self.program.report(&[site]);
            let (otherwise, end) = (jumps[0] + 1, endif + 1);
            self.sites[site].shortcut = Some(Shortcut::Branch { condition, otherwise, end });
            jumps
                .into_iter()
                .for_each(|jump| self.sites[jump].shortcut = Some(Shortcut::Jump(end)));
        }
    }
}
