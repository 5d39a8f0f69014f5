package migration

import (
	"regexp"
	"slices"
	"strings"
)

// script is the up part of a file. It is sent one statement at a time, so that every error has a line.
type script struct {
	statements []statement
	// stepwise means that it runs outside a transaction.
	stepwise bool
}

type statement struct {
	text string
	// line is where it begins, and bodyLine where the code of a DO or the rows of a COPY do.
	line, bodyLine int
	// outline is its words outside quotes and parentheses, in upper case.
	outline string
	rows    *string
}

var (
	// The markers of goose, sql-migrate and dbmate, as those spell them. Only goose ignores case.
	marker = regexp.MustCompile(`^--\s*(?:\+goose\s+(?i:(up|down|no transaction|statementend|envsub on))|` +
		`\+migrate\s+(Up|Down|StatementEnd)(?:\s+notransaction)?|migrate:(up|down)(?:\s+transaction:(?:true|false))?)\s*$`)
	// nearMarker is no prose either. Taken for a comment, it would let a down part run.
	nearMarker    = regexp.MustCompile(`(?i)^--\s*(\+(goose|migrate)\s+(up|down)\b|migrate:(up|down)\b|migrate:\s*(up|down)\s*$)`)
	noTransaction = regexp.MustCompile(`notransaction|transaction:false`)
	dumpGuard     = regexp.MustCompile(`^\\(un)?restrict\s`)
	endOfRows     = regexp.MustCompile(`(?m)^\\\.[ \t]*$`)

	commits   = regexp.MustCompile(`^(COMMIT|END)( WORK| TRANSACTION)?( AND( NO)? CHAIN)?$`)
	abandons  = regexp.MustCompile(`^((ROLLBACK|ABORT)( WORK| TRANSACTION)?( AND( NO)? CHAIN)?|PREPARE TRANSACTION( U)?)$`)
	readsRows = regexp.MustCompile(`^COPY\b.* FROM STD(IN|OUT)\b`)
	// The usual ones, to spare them a first try that uses up sequence values. The server names the rest.
	refusesTransaction = regexp.MustCompile(`^(VACUUM|(CREATE( UNIQUE)?|DROP) INDEX CONCURRENTLY|REINDEX \w+ CONCURRENTLY)\b`)
)

type parser struct {
	script
	file     file
	at, line int
	down     bool
	current  statement
	start    int
	words    []string
	// A semicolon ends nothing inside parentheses, or between BEGIN ATOMIC and its END.
	brackets, sqlBlocks int
}

func parse(f file) (script, error) {
	p := &parser{file: f, line: 1}
	for p.at < len(f.text) {
		if err := p.step(); err != nil {
			return script{}, err
		}
	}
	p.endStatement(p.at)
	for _, s := range p.statements {
		if !p.stepwise && abandons.MatchString(s.outline) {
			return script{}, newFailure(f, s.line, "this would end the file's transaction; remove it, use a savepoint, or mark the file -- +goose NO TRANSACTION")
		}
	}
	return p.script, nil
}

func (p *parser) rest() string { return p.file.text[p.at:] }

func (p *parser) skip(text string) {
	p.at, p.line = p.at+len(text), p.line+strings.Count(text, "\n")
}

func (p *parser) step() error {
	kind, token := nextToken(p.rest())
	switch {
	case kind == space:
	case kind == lineComment:
		if err := p.readMarker(token); err != nil {
			return err
		}
	case p.down:
	case token == `\` && dumpGuard.MatchString(p.rest()):
		token = restOfLine(p.rest())
	case token == `\`:
		return newFailure(p.file, p.line, "a backslash begins a psql command, which the server cannot run; remove it")
	case token == ";" && p.brackets <= 0 && p.sqlBlocks == 0:
		p.skip(token)
		if readsRows.MatchString(strings.Join(p.words, " ")) {
			after, _, _ := strings.Cut(p.rest(), "\n")
			if strings.Contains(after, "\r") {
				return newFailure(p.file, p.line, "this line ends in a lone CR; save the file with LF or CRLF")
			}
			if after = strings.TrimSpace(after); after != "" && !strings.HasPrefix(after, "--") {
				return newFailure(p.file, p.line, `the rows of a COPY come next; move the rest of this line below their \.`)
			}
		}
		p.endStatement(p.at - 1)
		return nil
	default:
		p.extend(kind, token)
	}
	p.skip(token)
	return nil
}

func (p *parser) readMarker(comment string) error {
	found := marker.FindStringSubmatch(comment)
	before := p.file.text[:p.at]
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	if found == nil || before != "" {
		if found != nil || strings.TrimSpace(before) == "" && nearMarker.MatchString(comment) {
			return newFailure(p.file, p.line, "this is almost a marker; begin the line with one such as -- +goose Down or -- migrate:down and add nothing, or reword it")
		}
		return nil
	}
	p.endStatement(p.at)
	switch name := strings.ToLower(strings.Join(found[1:], "")); name {
	case "envsub on":
		if !p.down {
			return newFailure(p.file, p.line, "variables are not substituted; write their values in the file")
		}
	case "up", "down":
		p.down = name == "down"
		p.stepwise = p.stepwise || !p.down && noTransaction.MatchString(comment)
	case "no transaction":
		p.stepwise = true
	}
	return nil
}

func (p *parser) extend(kind tokenKind, token string) {
	if p.current.line == 0 {
		p.current.line, p.start = p.line, p.at
	}
	switch {
	case token == "(":
		p.brackets++
	case token == ")":
		p.brackets--
	case kind == dollarQuoted:
		p.current.bodyLine = p.line
	case kind == word && p.brackets == 0:
		p.addWord(strings.ToUpper(token))
	}
}

func (p *parser) addWord(upper string) {
	switch {
	case upper == "ATOMIC" && p.definesRoutine() && p.words[len(p.words)-1] == "BEGIN", upper == "CASE" && p.sqlBlocks > 0:
		p.sqlBlocks++
	case upper == "END" && p.sqlBlocks > 0:
		p.sqlBlocks--
	}
	p.words = append(p.words, upper)
}

func (p *parser) definesRoutine() bool {
	return slices.Contains(p.words, "FUNCTION") || slices.Contains(p.words, "PROCEDURE")
}

func (p *parser) endStatement(end int) {
	s := p.current
	if s.line == 0 {
		return
	}
	s.text, s.outline = strings.TrimRight(p.file.text[p.start:end], " \t\n"), strings.Join(p.words, " ")
	if readsRows.MatchString(s.outline) {
		s.bodyLine = p.line + 1
		s.rows = new(p.readRows())
	}
	p.stepwise = p.stepwise || refusesTransaction.MatchString(s.outline)
	p.statements = append(p.statements, s)
	p.current, p.words, p.brackets, p.sqlBlocks = statement{}, nil, 0, 0
}

// readRows takes the lines up to \. as psql does.
func (p *parser) readRows() string {
	taken := p.rest()
	_, rows, _ := strings.Cut(taken, "\n")
	if end := endOfRows.FindStringIndex(rows); end != nil {
		taken, rows = taken[:len(taken)-len(rows)+end[1]], rows[:end[0]]
	}
	p.skip(taken)
	return rows
}
