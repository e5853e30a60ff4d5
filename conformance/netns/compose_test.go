//go:build netns

package netns

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
)

type composeService struct {
	Entrypoint, Command   []string
	Environment           map[string]string
	Volumes, Ports, Tmpfs []string
	Healthcheck           struct{ Test []string }
	StopGracePeriod       time.Duration `yaml:"stop_grace_period"`
}

// A stack is deploy/compose.yaml, with the part of an engine that it needs.
type stack struct {
	t        *testing.T
	image    image
	services map[string]composeService
	volumes  map[string]string
	hosts    map[string]*host
	running  map[string]*process
}

func newStack(t *testing.T) *stack {
	var file struct{ Services map[string]composeService }
	// The file has no variables, only escaped dollars.
	must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(readRepo(t, "deploy/compose.yaml"), "$$", "$")), &file))
	s := &stack{t, readImage(t), file.Services, map[string]string{}, map[string]*host{}, map[string]*process{}}
	network := newNetwork(t)
	for name, service := range s.services {
		as := s.image.account
		as.env = slices.Clone(as.env)
		for key, value := range service.Environment {
			as.env = append(as.env, key+"="+value)
		}
		s.hosts[name] = network.newHost(name, as)
		for _, target := range service.Tmpfs {
			s.hosts[name].mount(newDir(t, 0, 0, fs.ModeSticky|0o777), target, false)
		}
		for _, spec := range service.Volumes {
			parts := strings.Split(spec, ":")
			volume, target := parts[0], parts[1]
			if s.volumes[volume] == "" {
				s.volumes[volume] = s.image.newVolume(t, target)
			}
			s.hosts[name].mount(s.volumes[volume], target, slices.Contains(parts[2:], "ro"))
		}
	}
	return s
}

func (s *stack) start(name string) {
	s.running[name] = s.hosts[name].start(s.image.commandLine(s.services[name].Entrypoint, s.services[name].Command)...)
}

// up is `docker compose up --wait`.
func (s *stack) up() {
	for name := range s.services {
		if s.running[name] == nil {
			s.start(name)
		}
	}
	for name, service := range s.services {
		s.hosts[name].await(service.Healthcheck.Test[1:]...)
	}
}

func (s *stack) down() {
	stop(s.services["one-a"].StopGracePeriod, slices.Collect(maps.Values(s.running))...)
	clear(s.running)
}

// login takes a seat in a container, and returns that container.
func (s *stack) login(name string) *host {
	s.hosts[name].run("cellward", "login", "--secret-file", s.services[name].Environment["CELLWARD_SECRET_FILE"])
	return s.hosts[name]
}

func TestCompose(t *testing.T) {
	s := newStack(t)
	s.up()
	one := s.login("one-a")
	first := one.awaitWhole()
	one.run("mktemp") // as an MCP server may
	one.tell("librarian@two")
	one.wantSameCell(first, "librarian@two")

	for name, service := range s.services {
		for _, port := range service.Ports {
			inside := regexp.MustCompile(`^127\.0\.0\.1:\d+(:\d+)$`).FindStringSubmatch(port)
			if inside == nil {
				t.Fatalf("%s publishes %s, which is not on the host's loopback", name, port)
			}
			// An engine forwards a published port to the container's own address.
			one.run("wget", "-qO-", "--header", "Host: "+strings.TrimSuffix(port, inside[1]),
				"http://"+name+inside[1]+"/openapi.json")
		}
	}
	wantMetricsAsDocumented(t, one.run("wget", "-qO-", "http://one-a:4900/metrics"))

	t.Log("a second up reopens the same cells")
	s.down()
	s.up()
	one.wantSameCell(first, "librarian@two")

	t.Log("the founder, wiped and started before the others, founds nothing")
	s.down()
	must(t, os.RemoveAll(s.volumes["one-a"]+"/data"))
	s.start("one-a")
	one.await("wget", "-qO-", "http://127.0.0.1:4600/healthz")
	s.up()
	one.wantSameCell(first, "librarian@two")
}
