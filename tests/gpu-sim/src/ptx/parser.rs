//! A recursive-descent parser for the PTX that LLVM and libdevice's inline assembly produce.

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};
use super::syntax::{Alias, Datum, Function, Instruction, Linkage, Module, Operand, Space, Statement, Variable};
use super::types::{Literal, Type};

/// Bounds the parser's recursion.
const MAX_NESTING: u32 = 64;

/// An error starts with its line number.
pub fn parse(text: &str) -> Result<Module<'_>> {
    let mut lexer = Lexer::new(text);
    let mut parser = Parser { token: lexer.next_token(), lexer };
    parser.module().map_err(|error| anyhow!("{}: {error:#}", parser.lexer.line))
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module::default();
        // An alias takes its linkage from the prototype before it.
        let mut prototypes = FxHashMap::default();
        while self.token != Token::End {
            let linkage = self.linkage();
            match self.token {
                Token::Directive("version" | "target" | "file") => self.skip_line(),
                Token::Directive("address_size") => {
                    self.advance();
                    ensure!(self.integer()? == 64, "only 64-bit addresses are supported");
                }
                Token::Directive("section") => self.skip_through('}')?,
                Token::Directive("pragma") => self.skip_through(';')?,
                Token::Directive("alias") => {
                    self.advance();
                    let name = self.word()?;
                    self.expect(',')?;
                    let linkage = prototypes.get(name).copied().unwrap_or(Linkage::Private);
                    module.aliases.push(Alias { name, linkage, target: self.word()? });
                    self.expect(';')?;
                }
                Token::Directive("func" | "entry") => {
                    let mut function = self.function_head(linkage)?;
                    if self.eat(';') {
                        prototypes.insert(function.name, linkage);
                    } else {
                        self.expect('{')?;
                        (function.body, function.last_line) = self.block(0)?;
                        module.functions.push(function);
                    }
                }
                _ => {
                    module.variables.push(self.variable(linkage)?);
                    self.expect(';')?;
                }
            }
        }
        Ok(module)
    }

    fn linkage(&mut self) -> Linkage {
        let linkage = match self.token {
            Token::Directive("visible") => Linkage::Visible,
            Token::Directive("extern") => Linkage::Extern,
            Token::Directive("weak") => Linkage::Weak,
            Token::Directive("common") => Linkage::Common,
            _ => return Linkage::Private,
        };
        self.advance();
        linkage
    }

    fn function_head(&mut self, linkage: Linkage) -> Result<Function<'a>> {
        let is_kernel = self.advance() == Token::Directive("entry");
        let results = self.parameters()?;
        let name = self.word()?;
        let parameters = self.parameters()?;
        let mut max_threads = None;
        while let Token::Directive(directive) = self.token {
            self.advance();
            match directive {
                "noreturn" => {}
                "pragma" => self.skip_through(';')?,
                "maxntid" | "reqntid" => {
                    max_threads = Some(self.separated(Self::integer)?.into_iter().fold(1, u64::saturating_mul));
                }
                "minnctapersm" | "maxnctapersm" | "maxnreg" => _ = self.integer()?,
                _ => bail!("unknown directive `.{directive}`"),
            }
        }
        Ok(Function { name, linkage, is_kernel, results, parameters, max_threads, body: Vec::new(), last_line: 0 })
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if self.eat('(') { self.list(')', |parser| parser.variable(Linkage::Private)) } else { Ok(Vec::new()) }
    }

    fn variable(&mut self, linkage: Linkage) -> Result<Variable<'a>> {
        let space = if let Token::Directive(name) = self.token { Space::named(name) } else { None };
        let space = space.ok_or_else(|| self.expected("a declaration"))?;
        self.advance();

        let (mut element, mut align, mut count, mut describes_pointee) = (None, None, 1usize, false);
        while let Token::Directive(directive) = self.token {
            self.advance();
            match directive {
                "align" if describes_pointee => _ = self.integer()?,
                "align" => align = Some(self.integer()? as usize),
                "ptr" => describes_pointee = true,
                "v2" => count = 2,
                "v4" => count = 4,
                _ if describes_pointee && Space::named(directive).is_some() => {}
                _ => element = Some(Type::named(directive).with_context(|| format!("unknown type `.{directive}`"))?),
            }
        }
        let element = element.ok_or_else(|| self.expected("a type"))?;
        let align = align.unwrap_or(element.bytes() * count);
        ensure!(align.is_power_of_two() && align <= 1 << 16, "bad alignment {align}");

        let name = self.word()?;
        while self.eat('[') {
            let length = if self.token == Token::Mark(']') { 0 } else { self.integer()? };
            count = count.saturating_mul(length as usize);
            self.expect(']')?;
        }
        let initializer = match self.eat('=') {
            true if self.eat('{') => self.list('}', Self::datum)?,
            true => vec![self.datum()?],
            false => Vec::new(),
        };
        count = if count == 0 { initializer.len() } else { count };
        ensure!(initializer.len() <= count, "too many initializers for `{name}`");
        let size = count.checked_mul(element.bytes()).with_context(|| format!("`{name}` is too large"))?;
        Ok(Variable { name, linkage, space, element, size, align, initializer })
    }

    fn datum(&mut self) -> Result<Datum<'a>> {
        if matches!(self.token, Token::Word(_)) {
            return self.address(u64::MAX);
        }
        match self.literal()? {
            Literal::Integer(mask) if mask != 0 && self.eat('(') => {
                let address = self.address(mask)?;
                self.expect(')')?;
                Ok(address)
            }
            literal => Ok(Datum::Literal(literal)),
        }
    }

    fn address(&mut self, mask: u64) -> Result<Datum<'a>> {
        let mut symbol = self.word()?;
        let generic = symbol == "generic" && self.eat('(');
        if generic {
            symbol = self.word()?;
            self.expect(')')?;
        }
        Ok(Datum::Address { symbol, offset: self.offset()?, generic, mask })
    }

    /// The statements after a `{`, and the line of the matching `}`.
    fn block(&mut self, depth: u32) -> Result<(Vec<Statement<'a>>, u32)> {
        ensure!(depth < MAX_NESTING, "blocks are nested too deeply");
        let mut statements = Vec::new();
        loop {
            let line = self.lexer.line;
            let token = self.token;
            match token {
                _ if self.eat('}') => return Ok((statements, line)),
                _ if self.eat('{') => statements.push(Statement::Block(self.block(depth + 1)?.0)),
                _ if self.eat(';') => {}
                _ if self.eat('@') => {
                    let guard = Some(self.scalar_operand()?);
                    let mnemonic = self.word()?;
                    statements.push(self.instruction(line, guard, mnemonic)?);
                }
                Token::Directive("loc" | "file") => self.skip_line(),
                Token::Directive("pragma") => self.skip_through(';')?,
                Token::Directive("reg") => statements.extend(self.registers()?),
                Token::Directive(_) => {
                    statements.push(Statement::Variable(self.variable(Linkage::Private)?));
                    self.expect(';')?;
                }
                _ => {
                    let word = self.word()?;
                    let statement =
                        if self.eat(':') { self.labelled(word)? } else { self.instruction(line, None, word)? };
                    statements.push(statement);
                }
            }
        }
    }

    fn labelled(&mut self, name: &'a str) -> Result<Statement<'a>> {
        match self.token {
            Token::Directive("callprototype" | "calltargets") => self.skip_through(';')?,
            Token::Directive("branchtargets") => {
                self.advance();
                return Ok(Statement::BranchTargets { name, labels: self.list(';', Self::word)? });
            }
            _ => {}
        }
        Ok(Statement::Label(name))
    }

    fn registers(&mut self) -> Result<Vec<Statement<'a>>> {
        while matches!(self.token, Token::Directive(_)) {
            self.advance();
        }
        self.list(';', |parser| {
            let name = parser.word()?;
            let mut count = None;
            if parser.eat('<') {
                count = Some(parser.integer()?.try_into().context("too many registers")?);
                parser.expect('>')?;
            }
            Ok(Statement::Registers { name, count })
        })
    }

    fn instruction(&mut self, line: u32, guard: Option<Operand<'a>>, mnemonic: &'a str) -> Result<Statement<'a>> {
        Ok(Statement::Instruction(Instruction { line, guard, mnemonic, operands: self.list(';', Self::operand)? }))
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        if self.eat('{') {
            Ok(Operand::List(self.list('}', Self::scalar_operand)?))
        } else if self.eat('(') {
            Ok(Operand::List(self.list(')', Self::scalar_operand)?))
        } else if self.eat('[') {
            let operand = match self.token {
                Token::Word(_) => Operand::Memory(Some(self.word()?), self.offset()?),
                _ => Operand::Memory(None, self.integer()?),
            };
            self.expect(']')?;
            Ok(operand)
        } else {
            self.scalar_operand()
        }
    }

    fn scalar_operand(&mut self) -> Result<Operand<'a>> {
        if self.eat('!') {
            return Ok(Operand::Not(self.word()?));
        }
        let Token::Word(name) = self.token else { return Ok(Operand::Literal(self.literal()?)) };
        self.advance();
        if self.eat('|') {
            return Ok(Operand::Pair(name, self.word()?));
        }
        Ok(match self.token {
            Token::Mark('+' | '-') => Operand::Offset(name, self.offset()?),
            _ => Operand::Name(name),
        })
    }

    fn offset(&mut self) -> Result<u64> {
        if self.eat('+') || self.token == Token::Mark('-') { self.integer() } else { Ok(0) }
    }

    fn integer(&mut self) -> Result<u64> {
        let Literal::Integer(value) = self.literal()? else { bail!("expected an integer, found a float") };
        Ok(value)
    }

    fn literal(&mut self) -> Result<Literal> {
        let negative = self.eat('-');
        let literal = if let Token::Number(text) = self.token { Literal::parse(text) } else { None };
        let literal = literal.ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(if negative { literal.negated() } else { literal })
    }

    fn word(&mut self) -> Result<&'a str> {
        let Token::Word(word) = self.token else { return Err(self.expected("a name")) };
        self.advance();
        Ok(word)
    }

    /// Any number of items with commas between, then `end`.
    fn list<T>(&mut self, end: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.token == Token::Mark(end) { Vec::new() } else { self.separated(item)? };
        self.expect(end)?;
        Ok(items)
    }

    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_line(&mut self) {
        self.lexer.skip_line();
        self.advance();
    }

    fn skip_through(&mut self, end: char) -> Result<()> {
        while self.token != Token::Mark(end) && self.token != Token::End {
            self.advance();
        }
        self.expect(end)
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.token == Token::Mark(mark);
        if found {
            self.advance();
        }
        found
    }

    fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next_token())
    }

    fn expected(&self, what: &str) -> anyhow::Error {
        anyhow!("expected {what}, found {}", self.token)
    }
}
