package autopsy

// This file reads DWARF call frame information as .eh_frame holds it.

// maxEntry is far above what the largest functions need.
const maxEntry = 1 << 20

// A cursor reads a process's memory from at up to end.
type cursor struct {
	p       *process
	at, end uint64
}

func (c *cursor) fixed(size int) uint64 {
	c.at += uint64(size)
	return c.p.read(c.at-uint64(size), size)
}

func (c *cursor) leb128() (value uint64, bits int) {
	for more := true; more && bits < 64; bits += 7 {
		b := c.fixed(1)
		value, more = value|b&0x7f<<bits, b >= 0x80
	}
	return value, min(bits, 64)
}

func (c *cursor) unsigned() uint64 {
	value, _ := c.leb128()
	return value
}

// signed returns two's complement, so that sums and products come out right.
func (c *cursor) signed() uint64 {
	value, bits := c.leb128()
	return uint64(int64(value<<(64-bits)) >> (64 - bits))
}

func (c *cursor) pointer(encoding uint64) (value uint64) {
	const relative, unsigned4, signed4 = 0x10, 0x03, 0x0b
	if encoding&0x70 == relative {
		value = c.at
	}
	switch encoding & 0x0f {
	case unsigned4:
		return value + c.fixed(4)
	case signed4:
		return value + uint64(int32(c.fixed(4)))
	}
	return value + c.fixed(8)
}

// block returns a cursor over a counted run of bytes, and moves past it.
func (c *cursor) block() cursor {
	size := min(c.unsigned(), maxEntry)
	c.at += size
	return cursor{c.p, c.at - size, c.at}
}

func (p *process) record(address uint64) cursor {
	return cursor{p, address + 4, address + 4 + min(p.read(address, 4), maxEntry)}
}

// An entry describes the frames of one function.
type entry struct {
	start, end           uint64
	codeAlign, dataAlign uint64
	common, own          cursor // the instructions
	signal               bool   // the function returns from a signal handler
}

func (p *process) readEntry(address uint64) (e entry) {
	e.own = p.record(address)
	e.common = p.record(address + 4 - e.own.fixed(4))
	c := &e.common
	c.at += 5 // the id and the version
	var augmentation []uint64
	for letter := c.fixed(1); letter != 0 && c.at < c.end; letter = c.fixed(1) {
		augmentation = append(augmentation, letter)
	}
	e.codeAlign, e.dataAlign = c.unsigned(), c.signed()
	c.unsigned() // the return address's column, always rip
	var encoding uint64
	data := cursor{p: p}
	for _, letter := range augmentation {
		switch letter {
		case 'z':
			data = c.block()
		case 'R':
			encoding = data.fixed(1)
		case 'L':
			data.fixed(1)
		case 'P':
			data.pointer(data.fixed(1))
		case 'S':
			e.signal = true
		}
	}
	e.start = e.own.pointer(encoding)
	e.end = e.start + e.own.pointer(encoding&0x0f)
	if len(augmentation) > 0 {
		e.own.block()
	}
	return e
}

// A location is a register, or the frame's address, plus an offset.
type location struct {
	kind             locationKind
	register, offset uint64
	indirect         bool
}

type locationKind int

const (
	unchanged locationKind = iota
	undefined
	fromRegister
	fromFrame
)

// rules say where the frame's address and the caller's registers are.
type rules struct {
	frame location
	saved [len(registers{})]location
}

func saved(offset uint64) location { return location{kind: fromFrame, offset: offset, indirect: true} }

const minus8, minus16 = ^uint64(7), ^uint64(15)

var (
	justCalled   = rules{location{fromRegister, rsp, 8, false}, [...]location{rip: saved(minus8)}}
	framePointer = rules{location{fromRegister, rbp, 16, false}, [...]location{rbp: saved(minus16), rip: saved(minus8)}}
)

// caller returns the caller's registers, and where its rip was saved. That is 0
// at the thread's start.
func (r rules) caller(p *process, regs registers) (next registers, slot uint64) {
	var frame uint64
	resolve := func(l location) (value, address uint64) {
		value = frame + l.offset
		if l.kind == fromRegister {
			value = regs[l.register%uint64(len(regs))] + l.offset
		}
		if l.indirect {
			return p.read(value, 8), value
		}
		return value, 0
	}
	frame, _ = resolve(r.frame)
	next = regs
	for i, l := range r.saved {
		if slot = 0; l.kind >= fromRegister {
			next[i], slot = resolve(l) // rip comes last.
		}
	}
	next[rsp] = frame
	return next, slot
}

// expression knows the one form that compilers emit for functions, when they
// realign the stack: a register plus an offset, perhaps dereferenced.
func expression(c cursor) location {
	const baseRegister0, dereference = 0x70, 0x06
	l := location{kind: fromRegister, register: c.fixed(1) - baseRegister0, offset: c.signed()}
	l.indirect = c.at < c.end
	if l.register > rip || l.indirect && (c.fixed(1) != dereference || c.at != c.end) {
		return location{kind: undefined}
	}
	return l
}

// rulesAt runs an entry's instructions up to pc.
func (p *process) rulesAt(e entry, pc uint64) (rules, bool) {
	m := machine{entry: e, at: e.start}
	for _, c := range []cursor{e.common, e.own} {
		for c.at < c.end && m.at <= pc {
			if !m.step(&c) {
				return rules{}, false
			}
		}
		m.initial = m.rules
	}
	return m.rules, m.rules.frame.kind == fromRegister
}

type machine struct {
	entry
	at             uint64
	rules, initial rules
	remembered     []rules
}

func (m *machine) set(register uint64, l location) {
	if register <= rip {
		m.rules.saved[register] = l
	}
}

func (m *machine) restore(register uint64) { m.set(register, m.initial.saved[min(register, rip)]) }

// step runs one instruction, and reports whether it is known.
func (m *machine) step(c *cursor) bool {
	const maxRemembered = 64
	frame := &m.rules.frame
	switch op := c.fixed(1); {
	case op>>6 == 1: // advance_loc
		m.at += op & 0x3f * m.codeAlign
	case op>>6 == 2: // offset
		m.set(op&0x3f, saved(c.unsigned()*m.dataAlign))
	case op>>6 == 3: // restore
		m.restore(op & 0x3f)
	case op == 0x00: // nop
	case op >= 0x02 && op <= 0x04: // advance_loc1, 2 and 4
		m.at += c.fixed(1<<(op-2)) * m.codeAlign
	case op == 0x05: // offset_extended
		m.set(c.unsigned(), saved(c.unsigned()*m.dataAlign))
	case op == 0x06: // restore_extended
		m.restore(c.unsigned())
	case op == 0x07: // undefined
		m.set(c.unsigned(), location{kind: undefined})
	case op == 0x08: // same_value
		m.set(c.unsigned(), location{})
	case op == 0x09: // register
		m.set(c.unsigned(), location{kind: fromRegister, register: c.unsigned()})
	case op == 0x0a && len(m.remembered) < maxRemembered: // remember_state
		m.remembered = append(m.remembered, m.rules)
	case op == 0x0b && len(m.remembered) > 0: // restore_state
		m.rules, m.remembered = m.remembered[len(m.remembered)-1], m.remembered[:len(m.remembered)-1]
	case op == 0x0c: // def_cfa
		*frame = location{kind: fromRegister, register: c.unsigned(), offset: c.unsigned()}
	case op == 0x0d: // def_cfa_register
		frame.register = c.unsigned()
	case op == 0x0e: // def_cfa_offset
		frame.offset = c.unsigned()
	case op == 0x0f: // def_cfa_expression
		*frame = expression(c.block())
	case op == 0x10: // expression
		register, l := c.unsigned(), expression(c.block())
		l.indirect = true
		m.set(register, l)
	case op == 0x11: // offset_extended_sf
		m.set(c.unsigned(), saved(c.signed()*m.dataAlign))
	case op == 0x2e: // GNU_args_size
		c.unsigned()
	default:
		return false
	}
	return true
}
