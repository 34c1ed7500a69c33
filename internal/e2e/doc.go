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
//	alert TEXT                 have another bot start the thread
//	join WHO                   bring in one more person, who has no role
//	mutter WHO TEXT            write in the thread without addressing the bot
//	press [-n N] WHO LABEL     press the latest such button, N times at once
//	upload WHO TEXT FILE       write to the bot, with a file attached
//	confide WHO VALUE          give the secret that has been asked for
//	code [lower]               set $CODE to the latest card's code
//	fetch SUFFIX FILE          save the latest file that the bot sent whose name ends so
//	see [-n N] TEXT            wait until the thread shows TEXT, N times over
//	sent TEXT                  the model's last request holds TEXT
//	offers TOOL...             the model's last request has these tools
//	nowhere TEXT               no message, request, log or stored file holds TEXT
//	asked N                    wait until the model has had N requests, and no more
//	await FILE                 wait until FILE exists
//	picture FILE               write a PNG
//	service                    serve a deployment API at $SERVICE, which logs to ../service.log
//	load VAR KIND TABLE CSV COLUMN:TYPE...  make a sqlite or postgres database, at $VAR
//	data NAME                  set $DATA to a folder of the public test files
//	need PROGRAM               skip unless it is installed
//
// "! see" and "! sent" check, without waiting, that the text is absent. The
// condition [team] holds where there is more than one person. With -v, each
// test prints all that its people saw. The job-* files are whole jobs, and good to read first.
package e2e
