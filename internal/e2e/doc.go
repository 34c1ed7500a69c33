// Package e2e tests the built binary, as the people in a thread would use it.
//
// Each file in testdata is a conversation, written for testscript and run on every
// platform. Its "ws" folder is the workspace, and its reprise.yaml the config.
// Alice is an admin, Bob an approver, Carol a member and Dave an outsider.
//
//	reply TEXT [TOOL ARGS]...  queue the model's next reply
//	reply -n N TEXT ...        the same, counted as N tokens
//	when CUE TEXT ...          the same, for a request to that model or that ends with CUE in it
//	hold TEXT                  the same, but it stalls after TEXT until "release"
//	fail STATUS TEXT           queue a refusal by the provider
//	start, crash               start the bot; kill -9 it
//	say WHO TEXT               write to the bot, in the one thread
//	mutter WHO TEXT            write in the thread without addressing the bot
//	press [-n N] WHO LABEL     press the latest such button, N times at once
//	code                       set $CODE to the latest card's code
//	see [-n N] TEXT            wait until the thread shows TEXT, N times over
//	sent TEXT                  the model's last request holds TEXT
//	asked N                    wait until the model has had N requests, and no more
//	await FILE                 wait until FILE exists
//	picture FILE               write a PNG
//	need PROGRAM               skip unless it is installed
//
// "! see" and "! sent" check, without waiting, that the text is absent. The
// condition [team] holds where there is more than one person.
package e2e
