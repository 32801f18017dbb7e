package runfolder

// The measures of what a network or adversaries did to a run. A run has those that its config makes possible.
const (
	// MessagesLost and MessagesLate are running totals.
	MessagesLost = "messages_lost"
	MessagesLate = "messages_late"
	ServersAway  = "servers_away"
	// ServersScored counts the servers whose own models a round's test scores cover.
	ServersScored = "servers_scored"
	// Away is of servers.csv, and is 1 or 0.
	Away = "away"
)
