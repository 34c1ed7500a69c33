package expression

import (
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/reprise/reprise/internal/document"
)

// quotientDigits is the least precision of a division, the only operation that rounds.
const quotientDigits = 34

// exact has room for the digits of any two numbers, and fails rather than drop one.
var exact = apd.Context{
	Precision: 5 * document.MaxDigits, MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent,
	Traps: apd.DefaultTraps | apd.Inexact,
}

type operation func(result, a, b *apd.Decimal) (apd.Condition, error)

var arithmetic = map[string]operation{"+": exact.Add, "-": exact.Sub, "*": exact.Mul, "%": exact.Rem, "/": divide}

func divide(result, a, b *apd.Decimal) (apd.Condition, error) {
	return apd.BaseContext.WithPrecision(uint32(max(quotientDigits, a.NumDigits()+b.NumDigits()))).Quo(result, a, b)
}

func whole(n int) value { return &document.Node{Kind: document.Number, Text: strconv.Itoa(n)} }

func number(d *apd.Decimal) value {
	d.Reduce(d) // 1.5 * 2 must suit a tool that takes a whole number
	text := d.Text('f')
	if document.Oversized(text) {
		fail("the result has more than %d digits", document.MaxDigits)
	}
	return &document.Node{Kind: document.Number, Text: text}
}

// parseNumber reads a number in text, such as a command's output.
func parseNumber(text string) value {
	if text = strings.TrimSpace(text); !document.Oversized(text) {
		if document.IsNumber(text) {
			return &document.Node{Kind: document.Number, Text: text}
		}
		if d, _, err := apd.NewFromString(text); err == nil && d.Form == apd.Finite {
			return number(d)
		}
	}
	fail("%s is not a number", document.Quote(text))
	return nil
}

func (s *Scope) decimal(v value) *apd.Decimal {
	d, _, err := apd.NewFromString(want(v, document.Number).Text)
	if err != nil {
		fail("%v", err)
	}
	s.spend((len(v.Text) + int(max(d.Exponent, -d.Exponent))) / 8)
	return d
}

// integer reads a count or a position.
func (s *Scope) integer(v value) int {
	n, err := s.decimal(v).Int64()
	if err != nil || n < math.MinInt32 || n > math.MaxInt32 {
		fail("%s cannot be a count or a position", document.Clip(v.Text))
	}
	return int(n)
}

func (s *Scope) calculate(apply operation, a, b value) value {
	result := new(apd.Decimal)
	if _, err := apply(result, s.decimal(a), s.decimal(b)); err != nil {
		fail("%v", err)
	}
	return s.touch(number(result))
}

// toNumber also takes a number in text.
func (s *Scope) toNumber(v value) value {
	if v.Kind == document.String {
		return parseNumber(s.text(v))
	}
	return want(v, document.Number)
}

// rounding makes a function that rounds to a whole number.
func rounding(step operation) function {
	return function{1, 1, func(s *Scope, args []value) value { return s.calculate(step, s.toNumber(args[0]), whole(1)) }}
}

func floor(result, a, _ *apd.Decimal) (apd.Condition, error) { return exact.Floor(result, a) }
func ceil(result, a, _ *apd.Decimal) (apd.Condition, error)  { return exact.Ceil(result, a) }
func round(result, a, _ *apd.Decimal) (apd.Condition, error) {
	return exact.RoundToIntegralValue(result, a)
}
