//go:build netns

package netns

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
)

const kubeNamespace = "agents"

// An object has what the test follows of a Service or a StatefulSet.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		ClusterIP                string
		PublishNotReadyAddresses bool
		Ports                    []struct {
			Port       int
			TargetPort string
		}

		ServiceName, PodManagementPolicy string
		Replicas                         int
		Template                         struct{ Spec podSpec }
	}
}

type podSpec struct {
	TerminationGracePeriodSeconds int
	SecurityContext               struct{ RunAsUser, RunAsGroup, FSGroup int }
	Containers                    []container
	Volumes                       []struct {
		Name     string
		EmptyDir *struct{}
		Secret   struct {
			SecretName  string
			DefaultMode fs.FileMode
		}
	}
}

type container struct {
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts []struct {
		Name, MountPath string
		ReadOnly        bool
	}
	StartupProbe, LivenessProbe, ReadinessProbe probe
	Lifecycle                                   struct {
		PreStop struct{ Exec struct{ Command []string } }
	}
}

type probe struct {
	HTTPGet struct{ Path, Port, Scheme string }
}

func (c container) port(name string) string {
	for _, p := range c.Ports {
		if p.Name == name {
			return strconv.Itoa(p.ContainerPort)
		}
	}
	return name
}

// environment expands $(NAME) from earlier variables only, as the kubelet does.
func (c container) environment(pod string) (env []string) {
	fields := map[string]string{"metadata.name": pod, "metadata.namespace": kubeNamespace}
	var earlier []string
	for _, e := range c.Env {
		value := strings.NewReplacer(earlier...).Replace(e.Value) + fields[e.ValueFrom.FieldRef.FieldPath]
		earlier, env = append(earlier, "$("+e.Name+")", value), append(env, e.Name+"="+value)
	}
	return env
}

// A cluster is deploy/kubernetes/cellward.yaml, with the part of Kubernetes that it needs.
type cluster struct {
	*network
	image                  image
	set, headless, clients object
	pod                    podSpec
	container              container
	secrets                map[string]string // the directory of each
	claims                 map[string]string
	kubelet                *host
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{network: newNetwork(t), image: readImage(t), claims: map[string]string{}}
	for document := range strings.SplitSeq(readRepo(t, "deploy/kubernetes/cellward.yaml"), "\n---\n") {
		// By way of JSON, whose decoder takes names in any case.
		var tree any
		must(t, yaml.Unmarshal([]byte(document), &tree))
		text, err := json.Marshal(tree)
		must(t, err)
		var o object
		must(t, json.Unmarshal(text, &o))
		switch {
		case o.Kind == "StatefulSet":
			c.set = o
		case o.Kind == "Service" && o.Spec.ClusterIP == "None":
			c.headless = o
		case o.Kind == "Service":
			c.clients = o
		}
	}
	if c.set.Spec.ServiceName != c.headless.Metadata.Name || !c.headless.Spec.PublishNotReadyAddresses ||
		c.set.Spec.PodManagementPolicy != "Parallel" {
		t.Fatal("the pods must all start, and have names, before any is ready")
	}
	c.pod = c.set.Spec.Template.Spec
	c.container = c.pod.Containers[0]
	c.makeSecrets()
	c.kubelet = c.newHost("kubelet", account{uid: 1000, gid: 1000, dir: "/"})
	return c
}

// makeSecrets makes the cell's secret, and a certificate by the manual's own command.
func (c *cluster) makeSecrets() {
	_, rest, _ := strings.Cut(readRepo(c.t, "docs/deploy.md"), "\nopenssl req ")
	arguments, _, _ := strings.Cut(rest, "\nkubectl")
	c.secrets = map[string]string{"cellward": newDir(c.t, 0, 0, 0o755), "cellward-tls": newDir(c.t, 0, 0, 0o755)}
	certify := exec.Command("sh", "-ec", "openssl req "+arguments)
	certify.Dir, certify.Env = c.secrets["cellward-tls"], append(os.Environ(), "NAMESPACE="+kubeNamespace)
	if out, err := certify.CombinedOutput(); err != nil {
		c.t.Fatalf("the manual's certificate: %v\n%s", err, out)
	}
	must(c.t, os.WriteFile(path.Join(c.secrets["cellward"], "cell.secret"), []byte(rand.Text()+rand.Text()), 0o600))
	for _, v := range c.pod.Volumes {
		if v.EmptyDir != nil {
			continue
		}
		files, err := filepath.Glob(path.Join(c.secrets[v.Secret.SecretName], "*"))
		must(c.t, err)
		for _, file := range files {
			must(c.t, os.Chown(file, 0, c.pod.SecurityContext.FSGroup))
			must(c.t, os.Chmod(file, v.Secret.DefaultMode))
		}
	}
}

// schedule starts a pod on a new address, with the volumes that its name had before.
func (c *cluster) schedule(pod string) *process {
	who := c.pod.SecurityContext
	h := c.newHost(fmt.Sprintf("%s.%s.%s.svc", pod, c.headless.Metadata.Name, kubeNamespace), account{
		uid: who.RunAsUser, gid: who.RunAsGroup, dir: c.image.dir,
		env: slices.Concat(c.image.env, c.container.environment(pod)),
	})
	for _, m := range c.container.VolumeMounts {
		h.mount(c.volume(m.Name, pod), m.MountPath, m.ReadOnly)
	}
	p := h.start(c.image.commandLine(c.container.Command, c.container.Args)...)
	c.kubelet.await(c.probe(p, c.container.StartupProbe)...)
	return p
}

// volume returns a Secret, an empty directory or a pod's claim. Root owns each, and their group is fsGroup.
func (c *cluster) volume(name, pod string) string {
	group := c.pod.SecurityContext.FSGroup
	for _, v := range c.pod.Volumes {
		switch {
		case v.Name != name:
		case v.EmptyDir != nil:
			return newDir(c.t, 0, group, fs.ModeSetgid|0o777)
		default:
			return c.secrets[v.Secret.SecretName]
		}
	}
	claim := path.Join(name, pod)
	if c.claims[claim] == "" {
		c.claims[claim] = newDir(c.t, 0, group, fs.ModeSetgid|0o775)
		c.admin("mkdir", "--mode", "0700", path.Join(c.claims[claim], "lost+found"))
	}
	return c.claims[claim]
}

func (c *cluster) probe(pod *process, p probe) []string {
	url := strings.ToLower(p.HTTPGet.Scheme) + "://" + pod.address + ":" +
		c.container.port(p.HTTPGet.Port) + p.HTTPGet.Path
	return []string{"curl", "-fsS", "--insecure", url} // a kubelet checks no certificate
}

func (c *cluster) evict(pod *process) {
	deadline := time.Now().Add(time.Duration(c.pod.TerminationGracePeriodSeconds) * time.Second)
	pod.run(c.container.Lifecycle.PreStop.Exec.Command...)
	stop(time.Until(deadline), pod)
}

func TestStatefulSet(t *testing.T) {
	c := newCluster(t)
	pods := map[string]*process{}
	for i := range c.set.Spec.Replicas {
		name := fmt.Sprintf("%s-%d", c.set.Metadata.Name, i)
		pods[name] = c.schedule(name)
	}

	t.Log("until the cell is founded, pods are alive and not ready")
	for name, pod := range pods {
		c.kubelet.run(c.probe(pod, c.container.LivenessProbe)...)
		_, err := c.kubelet.try(c.probe(pod, c.container.ReadinessProbe)...)
		if !strings.Contains(fmt.Sprint(err), "error: 503") {
			t.Fatalf("the readiness of %s: got %v, want 503", name, err)
		}
	}
	const secretFile, certificate = "/etc/cellward/cell.secret", "/etc/cellward-tls/tls.crt"
	zero := pods["cellward-0"].host
	zero.run("cellward", "init", "127.0.0.1:4700", "--secret-file", secretFile)
	for _, pod := range pods {
		c.kubelet.await(c.probe(pod, c.container.ReadinessProbe)...)
	}
	zero.run("cellward", "login", "--secret-file", secretFile, "--ca-file", certificate)
	first := zero.awaitWhole()
	zero.tell("librarian")
	zero.run("mktemp") // as an MCP server may

	t.Log("the door answers REST under the Service's name")
	door := c.clients.Spec.Ports[0]
	service := fmt.Sprintf("%s.%s.svc:%d", c.clients.Metadata.Name, kubeNamespace, door.Port)
	reply := zero.run("curl", "-fsS", "--cacert", certificate, "--data",
		`{"text": "echo, through the Service", "wait": "30s"}`,
		"--header", "Content-Type: application/json",
		"--header", "Authorization: Bearer "+strings.TrimSpace(zero.run("cat", "data/owner.seat")),
		"--connect-to", service+":"+pods["cellward-1"].address+":"+c.container.port(door.TargetPort),
		"https://"+service+"/v1/asks")
	var answered ask
	must(t, json.Unmarshal([]byte(reply), &answered))
	if answered.Reply != "through the Service" {
		t.Fatalf("the door answered %s", reply)
	}

	t.Log("the leader is evicted, and returns on a new address")
	c.evict(pods[first.Leader])
	back := c.schedule(first.Leader)
	c.kubelet.await(c.probe(back, c.container.ReadinessProbe)...)
	back.run("cellward", "login", "--secret-file", secretFile, "--ca-file", certificate)
	back.wantSameCell(first, "librarian")
}
