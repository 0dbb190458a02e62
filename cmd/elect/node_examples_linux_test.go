package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

const serviceExamples = "../../docs/examples/service/"

func serviceExample(t *testing.T, name string) string {
	text, err := os.ReadFile(serviceExamples + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Each example gets as far as its TLS files, which come after all other settings.
func TestTheServiceExamplesAreSettingsOfANode(t *testing.T) {
	t.Setenv("ELECT_ID", "1")
	podArgs := []string{"node"}
	for _, match := range regexp.MustCompile(`(?m)^ +- (--\w.*)`).FindAllStringSubmatch(serviceExample(t, "statefulset.yaml"), -1) {
		podArgs = append(podArgs, match[1])
	}
	for _, args := range [][]string{podArgs, {"node", "--config", serviceExamples + "node.yaml"}} {
		args = append(args, "--data", t.TempDir(), "--tls-cert", "absent", "--", "true")
		if _, stderr, _ := elect(t.Context(), "", args...); !strings.Contains(stderr, "--tls-cert: open absent") {
			t.Errorf("%q: %s", args, stderr)
		}
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	startsProcesses(t)
	analyze := testenv.NeedsProgram(t, "systemd-analyze")
	o := newOperator(t, "")
	verify := func(unit string) string {
		o.write("elect.service", strings.ReplaceAll(unit, "/usr/local/bin/elect", analyze)) // a program that exists
		output, err := exec.Command(analyze, "verify", "--recursive-errors=no", o.path("elect.service")).CombinedOutput()
		return fmt.Sprint(string(output), err)
	}
	unit := serviceExample(t, "elect.service")
	if got := verify(unit); got != "<nil>" {
		t.Error(got)
	}
	if got := verify(strings.ReplaceAll(unit, "KillMode=", "KillMood=")); !strings.Contains(got, "KillMood") {
		t.Errorf("a misspelt key gives %s", got)
	}
}

// startKubernetes starts an API server on loopback, and returns a way to ask it.
func startKubernetes(t *testing.T) (ask func(method, path, body string) string) {
	etcd, server := testenv.NeedsProgram(t, "etcd"), testenv.NeedsProgram(t, "kube-apiserver")
	o := newOperator(t, "")
	start := func(program, args string) {
		cmd := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		cmd.Dir = o.dir
		o.run(cmd)
	}
	store, api := "http://"+o.peers[0].Address, o.peers[2].Address
	host, port, _ := net.SplitHostPort(api)
	start(etcd, fmt.Sprintf("--listen-client-urls=%s --advertise-client-urls=%[1]s --listen-peer-urls=http://%s", store, o.peers[1].Address))
	if err := exec.Command("openssl", "genrsa", "-out", o.path("key")).Run(); err != nil {
		t.Fatal(err)
	}
	o.write("tokens", "test,test,1,system:masters\n")
	start(server, "--etcd-servers="+store+" --bind-address="+host+" --secure-port="+port+` --advertise-address=127.0.0.1
		--endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens --service-account-issuer=test
		--service-account-key-file=key --service-account-signing-key-file=key`)
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} // it has just signed its own certificate
	ask = func(method, path, body string) string {
		request, _ := http.NewRequest(method, "https://"+api+path, strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer test"}, "Content-Type": {"application/yaml"}}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.Status, response.Header["Warning"], string(answer))
	}
	o.await("200 OK", func() string { return ask("GET", "/api/v1/namespaces/default", "") })
	return ask
}

func TestKubernetesAcceptsTheStatefulSet(t *testing.T) {
	testenv.NeedsLong(t)
	ask := startKubernetes(t)
	paths := []string{"/api/v1/%s/services", "/apis/policy/v1/%s/poddisruptionbudgets", "/apis/apps/v1/%s/statefulsets"}
	for i, document := range strings.Split(serviceExample(t, "statefulset.yaml"), "\n---\n") {
		path := fmt.Sprintf(paths[i], "namespaces/default") + "?dryRun=All&fieldValidation=Strict"
		if got := ask("POST", path, document); !strings.HasPrefix(got, "201 Created[]") {
			t.Errorf("%s: %s", path, got)
		}
		if got := ask("POST", path, strings.ReplaceAll(document, "selector:", "selecter:")); !strings.Contains(got, "unknown field") {
			t.Errorf("%s: a misspelt key gives %s", path, got)
		}
	}
}
