// Package actors runs federated and decentralized learning as protoactor actors.
//
// There are three kinds: [Server], [GroupLeader] and [Coordinator]. An algorithm
// is a [Wiring], which says who is spawned and what each does in a round; see
// gossip.go, fedavg.go, hfl.go, afl.go, cfl.go and centralized.go.
//
// An actor's part in a round is straight-line code that runs as a coroutine.
// Where it needs messages or the result of a computation it is suspended, and
// the actor returns to its mailbox, so no actor ever blocks. Every message that
// it expects arrives either with a payload or as a marker for "absent", and
// payloads are used in the order of their senders. Timing therefore never
// changes a result.
//
// A [Host] holds the actors and the compute pool of one process. A [Monitor]
// bounds how far they run ahead and collects their reports.
//
// Starting either takes types that are internal to this module, so programs
// start runs through package starling, which assembles these parts.
package actors

//go:generate protoc --go_out=.. --go_opt=module=github.com/starling-fl/starling messages.proto
