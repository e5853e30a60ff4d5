//go:build netns

package netns

import (
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// newWire joins two hosts by a path that delays every packet and loses some, and returns the count of those.
// It is made of TUN devices, since not every kernel has netem.
func newWire(a, b *host, delay time.Duration, loss float64) *atomic.Int64 {
	lost := new(atomic.Int64)
	ends := [2]*os.File{a.openTUN(b.address), b.openTUN(a.address)}
	for i := range ends {
		type packet struct {
			bytes []byte
			due   time.Time
		}
		inFlight := make(chan packet, 1<<16)
		go func() {
			defer close(inFlight)
			for rng := rand.New(rand.NewPCG(1, uint64(i))); ; {
				buffer := make([]byte, 1500)
				n, err := ends[i].Read(buffer)
				if err != nil {
					return
				}
				if rng.Float64() < loss {
					lost.Add(1)
					continue
				}
				inFlight <- packet{buffer[:n], time.Now().Add(delay)}
			}
		}()
		go func() {
			for p := range inFlight {
				time.Sleep(time.Until(p.due))
				_, _ = ends[1-i].Write(p.bytes) // it fails once the test has ended
			}
		}()
	}
	return lost
}

// openTUN returns a device of the host's, through which it reaches an address.
func (h *host) openTUN(peer string) *os.File {
	var fd int
	must(h.t, inNetwork("/proc/"+h.pid+"/ns/net", func() (err error) {
		fd, err = makeTUN()
		return err
	}))
	device := os.NewFile(uintptr(fd), "tun")
	h.t.Cleanup(func() { _ = device.Close() })
	h.ip("link set wire up")
	h.ip("route add %s dev wire src %s", peer, h.address)
	return device
}

// inNetwork runs fn in a network namespace. The thread must then come back, and not be left to end:
// its end would kill each host's process that it had started, for any test.
func inNetwork(namespace string, fn func() error) error {
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return err
	}
	defer home.Close()
	away, err := os.Open(namespace)
	if err != nil {
		return err
	}
	defer away.Close()
	if err := unix.Setns(int(away.Fd()), unix.CLONE_NEWNET); err != nil {
		return err
	}
	failure := fn()
	if err := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); err != nil {
		return err
	}
	runtime.UnlockOSThread()
	return failure
}

func makeTUN() (fd int, err error) {
	request, err := unix.NewIfreq("wire")
	if err != nil {
		return 0, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	fd, err = unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return fd, unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
}
