package report

import "testing"

func TestCleanLog(t *testing.T) {
	const at = "2027-01-04 10:00:00.000 UTC [7] "
	var s scrubber
	s.learn(`it's "p@ss" word`)
	s.learn("short")
	s.learn("short and longer")
	s.seal()
	for log, want := range map[string]string{
		at + "@ LOG:  checkpoint complete\n":                                              at + "@ LOG:  checkpoint complete\n",
		at + "app@app FATAL:  too many connections\n":                                     at + "app@app FATAL:  too many connections\n",
		at + "app@app STATEMENT:  ALTER ROLE x\n\tPASSWORD 'a'\n":                         at + "app@app STATEMENT:  [withheld]\n",
		at + "app@app ERROR:  invalid input: \"a\"\n":                                     at + "app@app ERROR:  [withheld]\n",
		at + "app@app LOG:  statement: SELECT 'a'\n":                                      at + "app@app LOG:  [withheld]\n",
		at + "two\nlines@app STATEMENT:  SELECT 'a'\n":                                    at + "two\nlines@app STATEMENT:  [withheld]\n",
		at + "@ DETAIL:  Failed process was running: SELECT 'a'\n":                        at + "@ DETAIL:  [withheld]\n",
		at + "@ LOG:  parameter \"app.key\" changed to \"a\"\n":                           at + "@ LOG:  parameter \"app.key\" [withheld]\n",
		"\tVALUES ('token', 'x ERROR:  y')\n":                                             "",
		"\tthe tail of a statement\n":                                                     "",
		`{"error":"it's \"p@ss\" word"} it%27s%20%22p%40ss%22%20word it''s "p@ss" word`:   `{"error":"[withheld]"} [withheld] [withheld]`,
		"short and longer, c2hvcnQ":                                                       "[withheld], [withheld]",
		"postgresql://app:old@db/app password='a b' SCRAM-SHA-256$4096:a$b:c":             "postgresql://app:[withheld]@db/app password=[withheld] [withheld]",
		"-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----\n\x1b[2Jended": "[withheld]\n" + `\x1b[2Jended`,
	} {
		if got := s.cleanLog(log, true); got != want {
			t.Errorf("%q became %q, not %q", log, got, want)
		}
	}
}
