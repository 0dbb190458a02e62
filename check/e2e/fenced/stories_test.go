package fenced

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

var three = []spec.ID{1, 2, 3}

// A plain run leaves all but the first algorithm to the storms and the cuts.
func algorithms() []string {
	if testenv.Deep() {
		return node.Algorithms()
	}
	return node.Algorithms()[:1]
}

// tell runs a story under each algorithm, from the point at which 3 leads 1 and 2.
func tell(t *testing.T, story func(*testing.T, *cluster)) {
	for _, algorithm := range algorithms() {
		t.Run(algorithm, func(t *testing.T) {
			if err := judge(simulate(t, algorithm, three, func(t *testing.T, c *cluster) {
				c.start(three...)
				c.await(t, 3, 2*timeout)
				time.Sleep(timeout)
				story(t, c)
			})); err != nil {
				t.Error(err)
			}
		})
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// Left to run out, a grant would last for at least another timeout.
func TestHandoverWaitsForNoExpiry(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(3)
		c.await(t, 2, timeout/8)
		c.start(3)
		c.await(t, 3, timeout/4+timeout/8)
	})
}

func TestFailover(t *testing.T) {
	t.Run("killed", func(t *testing.T) {
		tell(t, func(t *testing.T, c *cluster) {
			c.kill(3)
			time.Sleep(timeout - 2*latency)
			if holders := c.holders(); len(holders) > 0 {
				t.Errorf("nobody can know that the lease has ended, yet the holders are %v", holders)
			}
			c.await(t, 2, timeout/2+10*latency)
		})
	})
	t.Run("silent", func(t *testing.T) {
		tell(t, func(t *testing.T, c *cluster) {
			c.split(3)
			c.await(t, 2, 2*timeout)
		})
	})
}

func TestAMinorityDoesNotLead(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		expect := func(code int, status, metric string) {
			t.Helper()
			leader, metrics := httptest.NewRecorder(), httptest.NewRecorder()
			c.members[3].Handler().ServeHTTP(leader, httptest.NewRequest("GET", "/leader", nil))
			c.members[3].Handler().ServeHTTP(metrics, httptest.NewRequest("GET", "/metrics", nil))
			if body := leader.Body.String(); leader.Code != code || !strings.Contains(body, status) ||
				strings.Contains(body, `"token"`) != (code == http.StatusOK) || !strings.Contains(metrics.Body.String(), metric) {
				t.Errorf("%d %s%s", leader.Code, body, metrics.Body)
			}
		}
		expect(http.StatusOK, `"leader":3,"leading":true`, "\nelect_leading 1\n")
		c.split(3)
		time.Sleep(2 * timeout)
		expect(http.StatusServiceUnavailable, `"leader":null,"leading":false`, "\nelect_leading 0\n")
	})
}

// Under Bully, both 2 and 3 are then nominees, and both reach 1.
func TestACutBetweenTheTwoHighestDeposesNobody(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		before := c.holders()
		c.network.Cut("2", "3")
		c.network.Cut("3", "2")
		c.settle(t)
		if after := c.holders(); !maps.Equal(before, after) || !c.members[2].Status().Leader.Is(3) {
			t.Errorf("the holders were %v and are %v, and 2 has %+v", before, after, c.members[2].Status())
		}
	})
}

func TestTokensRiseAcrossARestartOfAll(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		for _, id := range three {
			c.kill(id)
		}
		c.start(1, 2)
		c.await(t, 2, 2*timeout)
	})
}

// The lease of 3 outlasts the wait that the others' new timeout would give.
func TestAShorterTimeoutWaitsOutTheLonger(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.config.Timeout = timeout / 5
		c.suffer(fault{Kind: "blackout", P: 3})
		c.await(t, 2, 2*timeout)
		c.stop(1, 2)
		c.start(1, 2)
		c.await(t, 2, 2*c.config.Timeout) // the wait is only needed once
	})
}

func TestPeersThatDifferAreRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*cluster){
		"the fenced mode differs": func(c *cluster) { c.config.Fenced = false },
		"the cluster differs":     func(c *cluster) { c.config.Cluster = "blue" },
		"the timeout differs":     func(c *cluster) { c.config.Timeout = 2 * timeout },
	} {
		simulate(t, "bully", three, func(t *testing.T, c *cluster) {
			c.start(1, 2)
			change(c)
			c.start(3)
			time.Sleep(10 * timeout)
			if holders := c.holders(); len(holders) != 1 || holders[2] == 0 {
				t.Errorf("the holders are %v", holders)
			}
			c.expectLogged(t, want)
		})
	}
}

func TestADamagedFileStopsTheNode(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(3)
		path := filepath.Join(c.folder(3), "term")
		if err := os.Truncate(path, 20); err != nil {
			t.Fatal(err)
		}
		for range 2 { // the first attempt must repair nothing
			c.start(3)
			wantError(t, c.outcome(3), path+" is damaged")
		}
		c.await(t, 2, timeout)
	})
}

func TestAFolderServesOneNode(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(1)
		wantError(t, <-c.launch(1, c.folder(3)).done, "in use by another node")
		c.stop(2)
		wantError(t, <-c.launch(1, c.folder(2)).done, "belongs to node 2")
	})
}

// With 3 gone, 2 needs its own disk and that of 1.
func TestAFailingDiskStopsTheNodeBeforeItSends(t *testing.T) {
	for _, id := range []spec.ID{1, 2} {
		t.Run(fmt.Sprint(id), func(t *testing.T) {
			tell(t, func(t *testing.T, c *cluster) {
				token := c.holders()[3]
				if err := os.RemoveAll(c.folder(id)); err != nil {
					t.Fatal(err)
				}
				c.stop(3)
				wantError(t, c.outcome(id), "cannot write the data file")
				time.Sleep(5 * timeout)
				c.stop(three...)
				if last := c.history()[len(c.history())-1]; last.token != token {
					t.Errorf("a vote that is on no disk has made a leader: %v", last)
				}
			})
		})
	}
}

// The nodes of each release wrote these folders.
func TestTheFoldersOfEachReleaseOpenAndTakeNewMembers(t *testing.T) {
	for release, want := range map[string]uint64{"5041bb6": 7, "7146b70": 5} {
		must(t, judge(simulate(t, "bully", three, func(t *testing.T, c *cluster) {
			must(t, os.CopyFS(c.config.DataDir, os.DirFS(filepath.Join("testdata", release))))
			c.start(1)
			time.Sleep(timeout)
			if term := c.members[1].Details().Term; term != want {
				t.Errorf("the folder of %s has the term %d, and the node %d", release, want, term)
			}
			c.change(t, 2, 1, 2, 4)
			c.start(3)
			c.await(t, 3, 3*timeout)
			c.change(t, 4, 1, 2, 4)
			c.change(t, 1, 1, 2, 4)
			c.await(t, 4, 3*timeout)
		})))
	}
}

func TestTokensRiseThoughFoldersForget(t *testing.T) {
	for name, forget := range map[string]func(c *cluster, backup string){
		"a majority is emptied": func(c *cluster, _ string) { os.RemoveAll(c.folder(2)); os.RemoveAll(c.folder(3)) },
		"all are restored": func(c *cluster, backup string) {
			os.RemoveAll(c.config.DataDir)
			os.CopyFS(c.config.DataDir, os.DirFS(backup))
		},
	} {
		t.Run(name, func(t *testing.T) {
			backup := t.TempDir()
			tell(t, func(t *testing.T, c *cluster) { // whose judge looks at the tokens
				os.RemoveAll(backup)
				must(t, os.CopyFS(backup, os.DirFS(c.config.DataDir)))
				for range 3 {
					must(t, c.members[3].Drain(t.Context()))
					c.await(t, 2, timeout)
					c.members[3].Undrain()
					c.await(t, 3, timeout)
				}
				c.stop(three...)
				forget(c, backup)
				c.start(2, 3)
				c.await(t, 3, 2*timeout)
				c.start(1)
				time.Sleep(5 * timeout)
				c.stop(3)
				c.await(t, 2, 15*timeout)
			})
		})
	}
}
