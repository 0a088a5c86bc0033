//! Reads Python's pickle format as plain data. Nothing that it names is looked up or called: a call is only noted.
//!
//! burn's reader takes a path, which a browser has none of, and the readers that take bytes refuse the settings that
//! training scripts save beside their weights.

/// A value's place in a [`Pickle`]. Values may refer to each other in a cycle.
pub type Id = usize;

pub enum Value<'a> {
    Number(i64),
    Text(&'a str),
    /// A list, tuple or set. That of a dictionary has its keys and values in turn.
    Items(Vec<Id>),
    /// A class or function, without its module.
    Name(&'a str),
    /// What a call would give, with whatever state or entries it is given afterwards.
    Call {
        callee: Id,
        arguments: Id,
        entries: Vec<Id>,
    },
    /// Stands for something that is stored outside the pickle.
    Persistent(Id),
    Other,
}

pub struct Pickle<'a> {
    values: Vec<Value<'a>>,
    pub root: Id,
}

/// A thousand times those of the largest network.
const MOST_VALUES: usize = 1 << 24;

struct Machine<'a> {
    bytes: &'a [u8],
    values: Vec<Value<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: std::collections::HashMap<usize, Id>,
}

impl<'a> Pickle<'a> {
    /// Reads one from the start of `bytes`, and moves those past it. `None` if it is damaged, or of a protocol before 2.
    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let mut machine =
            Machine { bytes, values: Vec::new(), stack: Vec::new(), marks: Vec::new(), memo: Default::default() };
        while let &[code] = machine.take(1)?
            && code != b'.'
        {
            machine.step(code).filter(|()| machine.values.len() + machine.stack.len() < MOST_VALUES)?;
        }
        *bytes = machine.bytes;
        Some(Self { root: machine.stack.pop()?, values: machine.values })
    }

    pub fn get(&self, id: Id) -> &Value<'a> {
        &self.values[id]
    }

    /// Empty where the value holds none.
    pub fn items(&self, id: Id) -> &[Id] {
        match self.get(id) {
            Value::Items(items) | Value::Call { entries: items, .. } => items,
            _ => &[],
        }
    }

    pub fn size(&self, id: Id) -> Option<usize> {
        if let Value::Number(number) = *self.get(id) { number.try_into().ok() } else { None }
    }

    pub fn text(&self, id: Id) -> Option<&'a str> {
        if let Value::Text(text) | Value::Name(text) = *self.get(id) { Some(text) } else { None }
    }

    /// What each [`Value::Persistent`] holds.
    pub fn persistent(&self) -> impl Iterator<Item = Id> {
        self.values.iter().filter_map(|value| if let Value::Persistent(id) = value { Some(*id) } else { None })
    }
}

impl<'a> Machine<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..length)
    }

    fn count(&mut self, length: usize) -> Option<usize> {
        self.take(length)?.iter().rfold(0u64, |number, &byte| number << 8 | u64::from(byte)).try_into().ok()
    }

    fn counted(&mut self, length: usize) -> Option<&'a [u8]> {
        self.count(length).and_then(|count| self.take(count))
    }

    fn line(&mut self) -> Option<&'a str> {
        let line = self.take(self.bytes.iter().position(|&byte| byte == b'\n')? + 1)?;
        str::from_utf8(line.trim_ascii_end()).ok()
    }

    fn last(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn marked(&mut self) -> Option<Vec<Id>> {
        self.marks.pop().and_then(|mark| self.last(self.stack.len().checked_sub(mark)?))
    }

    fn extend(&mut self, more: Vec<Id>) -> Option<()> {
        if let Value::Items(items) | Value::Call { entries: items, .. } = &mut self.values[*self.stack.last()?] {
            items.extend(more);
        }
        Some(())
    }

    fn remember(&mut self, key: usize) -> Option<()> {
        self.memo.insert(key, *self.stack.last()?);
        Some(())
    }

    /// The codes are those of Python's `pickletools`.
    fn step(&mut self, code: u8) -> Option<()> {
        let text = |bytes| str::from_utf8(bytes).map_or(Value::Other, Value::Text);
        let signed = |bytes: &[u8]| match bytes.split_last() {
            Some((&high, low)) if low.len() < 8 => Value::Number(
                low.iter().rfold(high.cast_signed().into(), |number, &byte| number << 8 | i64::from(byte)),
            ),
            _ => Value::Other,
        };
        let value = match code {
            // PROTO, FRAME, MARK, POP, POP_MARK
            0x80 => return self.take(1).map(drop),
            0x95 => return self.take(8).map(drop),
            b'(' => return (self.marks.len() < MOST_VALUES).then(|| self.marks.push(self.stack.len())),
            b'0' => return self.stack.pop().map(drop),
            b'1' => return self.marked().map(drop),
            // BINPUT, LONG_BINPUT, MEMOIZE, BINGET, LONG_BINGET
            b'q' => return self.count(1).and_then(|key| self.remember(key)),
            b'r' => return self.count(4).and_then(|key| self.remember(key)),
            0x94 => return self.remember(self.memo.len()),
            b'h' | b'j' => {
                let key = self.count(if code == b'h' { 1 } else { 4 })?;
                return self.memo.get(&key).map(|&id| self.stack.push(id));
            }
            // APPEND, SETITEM; APPENDS, SETITEMS, ADDITEMS; BUILD
            b'a' => return self.last(1).and_then(|more| self.extend(more)),
            b's' => return self.last(2).and_then(|more| self.extend(more)),
            b'e' | b'u' | 0x90 => return self.marked().and_then(|more| self.extend(more)),
            b'b' => {
                let state = self.stack.pop()?;
                let Value::Items(entries) = &mut self.values[state] else { return Some(()) };
                let entries = if entries.len().is_multiple_of(2) { std::mem::take(entries) } else { Vec::new() };
                return self.extend(entries);
            }
            // BININT1, BININT2, BININT, LONG1, LONG4
            b'K' => Value::Number(self.count(1)? as i64),
            b'M' => Value::Number(self.count(2)? as i64),
            b'J' => signed(self.take(4)?),
            0x8a => signed(self.counted(1)?),
            0x8b => signed(self.counted(4)?),
            // NONE, NEWTRUE, NEWFALSE, BINFLOAT
            b'N' | 0x88 | 0x89 => Value::Other,
            b'G' => self.take(8).map(|_| Value::Other)?,
            // Text and bytes, after a length of one, four or eight bytes.
            0x8c | b'U' | b'C' => text(self.counted(1)?),
            b'X' | b'T' | b'B' => text(self.counted(4)?),
            0x8d | 0x8e | 0x96 => text(self.counted(8)?),
            // An empty tuple, list, dictionary or set; TUPLE1 to TUPLE3; TUPLE, LIST, DICT, FROZENSET
            b')' | b']' | b'}' | 0x8f => Value::Items(Vec::new()),
            0x85..=0x87 => Value::Items(self.last(usize::from(code - 0x84))?),
            b't' | b'l' | b'd' | 0x91 => Value::Items(self.marked()?),
            // GLOBAL, STACK_GLOBAL
            b'c' => Value::Name(self.line().and(self.line())?),
            0x93 => match self.last(2).map(|names| &self.values[names[1]])? {
                &Value::Text(name) => Value::Name(name),
                _ => return None,
            },
            // REDUCE, NEWOBJ, NEWOBJ_EX; BINPERSID
            b'R' | 0x81 | 0x92 => {
                let parts = self.last(2 + usize::from(code == 0x92))?;
                Value::Call { callee: parts[0], arguments: parts[1], entries: Vec::new() }
            }
            b'Q' => Value::Persistent(self.stack.pop()?),
            _ => return None,
        };
        self.stack.push(self.values.len());
        self.values.push(value);
        Some(())
    }
}
