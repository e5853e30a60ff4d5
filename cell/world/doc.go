// Package world is a deterministic simulation engine for agents. A world is
// described as data, in a JSON template; agents make its decisions; the engine
// applies the rules. The same template, seed and decisions give the same run.
//
// There are three ways in, each a step lower than the last:
//
//   - [Simulate] plays a template file to its end with the random policy.
//   - A [Kernel] loads a [World] that asks an [Agent] for its decisions, and is
//     played with [World.Run] or [World.Step].
//   - [World.Next] and [World.Decide] hand each turn to the caller, who may take
//     a [World.Snapshot] between any two calls and read the raw [State].
//
// No call does more than a bounded amount of work, whatever the template says;
// see [Kernel.Work]. New mechanics are added through a [Registry].
//
// The template format is that of env-kernel by Fareground (Apache-2.0), and is
// described in docs/world-format.md.
package world
