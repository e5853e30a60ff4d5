package run

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cellward/cellward/cell/internal/agent/mind"
	"github.com/cellward/cellward/cell/internal/agent/policy"
	"github.com/cellward/cellward/cell/internal/kernel/hold"
)

// metrics count what this node has done while it led.
type metrics struct {
	*prometheus.Registry
	modelCalls, toolCalls      *prometheus.HistogramVec
	tokens, dollars, decisions *prometheus.CounterVec
}

func newMetrics() metrics {
	registry := prometheus.NewRegistry()
	timer := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "cellward", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
		}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(
			prometheus.CounterOpts{Namespace: "cellward", Name: name, Help: help}, labels)
	}
	return metrics{
		Registry:   registry,
		modelCalls: timer("model_call_seconds", "How long calls to a mind took, with their retries.", "mind", "outcome"),
		toolCalls:  timer("tool_call_seconds", "How long tries at a tool took.", "tool", "outcome"),
		tokens:     counter("model_tokens_total", "Tokens that a mind was sent, and gave.", "mind", "type"),
		dollars:    counter("model_cost_dollars_total", "What a mind's calls cost, at its manifest's prices.", "mind"),
		decisions:  counter("policy_decisions_total", "Calls that a policy applied to.", "policy", "class"),
	}
}

// Metrics returns the figures of models, tools and policies.
func (c *Runner) Metrics() prometheus.Collector { return c.metrics.Registry }

func (m metrics) modelCalled(name string, took time.Duration, failure error) {
	outcome := "ok"
	if failure != nil {
		outcome = "error"
	}
	m.modelCalls.WithLabelValues(name, outcome).Observe(took.Seconds())
}

func (m metrics) charged(name string, charge mind.Charge) {
	m.tokens.WithLabelValues(name, "input").Add(float64(charge.TokensIn))
	m.tokens.WithLabelValues(name, "output").Add(float64(charge.TokensOut))
	m.dollars.WithLabelValues(name).Add(float64(charge.Nanos) / 1e9)
}

func (m metrics) toolCalled(name string, took time.Duration, isError bool, failure error) {
	outcome := "ok"
	if failure != nil {
		outcome = "no_result"
	} else if isError {
		outcome = "error"
	}
	m.toolCalls.WithLabelValues(name, outcome).Observe(took.Seconds())
}

func (m metrics) decided(v policy.Verdict) {
	for _, class := range []string{hold.Routine, hold.Consequential, hold.Grave, hold.Forbidden} {
		for _, name := range v.Policies(class) {
			m.decisions.WithLabelValues(name, class).Inc()
		}
	}
}
