package tracer

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const pageSize = 4096

// uptime is the monotonic clock at the start. Programs take a time near 0 for "long ago".
const uptime = 1000 * time.Second

// A page is the memory that every process shares with the tracer: a vDSO, and the time.
type page struct {
	id int // of the System V segment
	*times
}

type times struct {
	now     time.Duration
	offsets [unix.CLOCK_TAI + 1]time.Duration // by clock; -1 leaves it to the kernel
}

func newPage(epoch time.Time) (page, error) {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 2*pageSize, unix.IPC_CREAT|0o700)
	if err != nil {
		return page{}, fmt.Errorf("cannot share memory: %w", err)
	}
	defer unix.SysvShmCtl(id, unix.IPC_RMID, nil) // Linux lets it be attached until its last user is gone
	memory, err := unix.SysvShmAttach(id, 0, 0)
	if err != nil {
		return page{}, fmt.Errorf("cannot share memory: %w", err)
	}
	copy(memory, vdso())
	p := page{id, (*times)(unsafe.Pointer(&memory[pageSize]))}
	for clock := range p.offsets {
		switch clock {
		case unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_REALTIME_ALARM, unix.CLOCK_TAI:
			p.offsets[clock] = time.Duration(epoch.UnixNano())
		case unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_BOOTTIME, unix.CLOCK_BOOTTIME_ALARM:
			p.offsets[clock] = uptime
		default:
			p.offsets[clock] = -1
		}
	}
	return p, nil
}

// time is a little ahead of the tracer's, since each reading adds to it.
func (p page) time() time.Duration { return p.now }

func (p page) raise(now time.Duration) { p.now = max(p.now, now) }

// offset reports false for a clock of CPU time.
func (p page) offset(clock uint64) (offset time.Duration, virtual bool) {
	if uint32(clock) >= uint32(len(p.offsets)) {
		return 0, false
	}
	offset = p.offsets[uint32(clock)]
	return offset, offset >= 0
}

// reading is what one look at the clock takes, so that a loop that only looks sees it move.
const reading = 10 // ns

// clockGettime is the vDSO's one function. It begins at the offset code in the first page.
const code = 0x400

var clockGettime = []byte{
	0x83, 0xff, unix.CLOCK_TAI, // cmp edi, CLOCK_TAI
	0x77, 0x33, // ja kernel
	0x48, 0x8d, 0x0d, (pageSize - code - 12) & 0xff, (pageSize - code - 12) >> 8, 0, 0, // lea rcx, [times]
	0x89, 0xff, // mov edi, edi
	0x4c, 0x8b, 0x44, 0xf9, 0x08, // mov r8, [rcx + 8 + 8*rdi]
	0x4d, 0x85, 0xc0, // test r8, r8
	0x78, 0x20, // js kernel
	0xb8, reading, 0, 0, 0, // mov eax, reading
	0x48, 0x0f, 0xc1, 0x01, // xadd [rcx], rax
	0x4c, 0x01, 0xc0, // add rax, r8
	0x31, 0xd2, // xor edx, edx
	0xb9, 0x00, 0xca, 0x9a, 0x3b, // mov ecx, 1000000000
	0x48, 0xf7, 0xf1, // div rcx
	0x48, 0x89, 0x06, // mov [rsi], rax
	0x48, 0x89, 0x56, 0x08, // mov [rsi + 8], rdx
	0x31, 0xc0, // xor eax, eax
	0xc3,                                  // ret
	0xb8, unix.SYS_CLOCK_GETTIME, 0, 0, 0, // kernel: mov eax, SYS_clock_gettime
	0x0f, 0x05, // syscall
	0xc3, // ret
}

// An image is the least ELF library in which glibc, musl and Go find a function.
type image struct {
	Header   elf.Header64
	Segments [2]elf.Prog64
	Dynamic  [8]elf.Dyn64
	Symbols  [2]elf.Sym64
	Hash     [6]uint32
	Version  version
	Versions [2]uint16 // of the symbols
	Names    [32]byte
}

// A version is an Elf64_Verdef with its one Elf64_Verdaux.
type version struct {
	Revision, Flags, Index, Count     uint16
	Hash, Aux, Next, Name, NextOfName uint32
}

func vdso() []byte {
	var i image
	i.Header = elf.Header64{
		Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT),
		Ehsize: uint16(unsafe.Sizeof(i.Header)),
		Phoff:  uint64(unsafe.Offsetof(i.Segments)), Phentsize: uint16(unsafe.Sizeof(i.Segments[0])), Phnum: uint16(len(i.Segments)),
	}
	copy(i.Header.Ident[:], elf.ELFMAG+"\x02\x01\x01") // 64 bits, little-endian, version 1
	dynamic, size := uint64(unsafe.Offsetof(i.Dynamic)), uint64(unsafe.Sizeof(i.Dynamic))
	i.Segments = [2]elf.Prog64{
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Filesz: pageSize, Memsz: pageSize, Align: pageSize},
		{Type: uint32(elf.PT_DYNAMIC), Flags: uint32(elf.PF_R), Off: dynamic, Vaddr: dynamic, Filesz: size, Memsz: size, Align: 8},
	}
	i.Dynamic = [8]elf.Dyn64{
		{Tag: int64(elf.DT_HASH), Val: uint64(unsafe.Offsetof(i.Hash))},
		{Tag: int64(elf.DT_SYMTAB), Val: uint64(unsafe.Offsetof(i.Symbols))},
		{Tag: int64(elf.DT_SYMENT), Val: elf.Sym64Size},
		{Tag: int64(elf.DT_STRTAB), Val: uint64(unsafe.Offsetof(i.Names))},
		{Tag: int64(elf.DT_STRSZ), Val: uint64(len(i.Names))},
		{Tag: int64(elf.DT_VERDEF), Val: uint64(unsafe.Offsetof(i.Version))},
		{Tag: int64(elf.DT_VERSYM), Val: uint64(unsafe.Offsetof(i.Versions))},
	}
	i.Symbols[1] = elf.Sym64{Name: 1, Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: 1, Value: code, Size: uint64(len(clockGettime))}
	i.Hash = [6]uint32{1, 2, 1} // one bucket and two chains; the bucket leads to the symbol
	const function, linux, linuxHash = "__vdso_clock_gettime\x00", "LINUX_2.6", 0x3ae75f6
	copy(i.Names[1:], function+linux)
	i.Version = version{Revision: 1, Index: 2, Count: 1, Hash: linuxHash, Aux: 20, Name: uint32(1 + len(function))}
	i.Versions[1] = i.Version.Index

	var out bytes.Buffer
	binary.Write(&out, binary.LittleEndian, i)
	out.Write(make([]byte, code-out.Len()))
	out.Write(clockGettime)
	return out.Bytes()
}
