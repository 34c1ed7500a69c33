package stats

import (
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/reprise/reprise/agent/table"
)

// floatDigits is how many digits always survive being a float.
const floatDigits = 15

// sample is one group's numbers. Its sums are exact, so no order or size of values can spoil them.
type sample struct {
	values       []float64
	long         []longValue
	sum, squares apd.Decimal
	missing      int
}

// longValue is one of the values, with the digits that its float loses.
type longValue struct {
	near  float64
	exact *apd.Decimal
}

func (s *sample) add(value float64, text string) error {
	var exact, square apd.Decimal
	if _, _, err := exact.SetString(text); err != nil {
		return err
	}
	s.values = append(s.values, value)
	if len(text) > floatDigits && text != strconv.FormatFloat(value, 'f', -1, 64) {
		if _, fits := table.Float(&exact); !fits {
			s.long = append(s.long, longValue{value, new(apd.Decimal).Set(&exact)})
		}
	}
	e := apd.MakeErrDecimal(&apd.BaseContext) // which never rounds
	e.Add(&s.sum, &s.sum, &exact)
	e.Add(&s.squares, &s.squares, e.Mul(&square, &exact, &exact))
	return e.Err()
}

// describe gives the measures. One that is not defined is null.
func (s *sample) describe() []table.Cell {
	n := len(s.values)
	var mean, sd, least, median, most table.Cell
	if n > 0 {
		slices.Sort(s.values)
		least, most = spell(s.ranked(0)), spell(s.ranked(n-1))
		digits := 2 * floatDigits
		if len(s.long) > 0 {
			digits = max(len(least.Text), len(most.Text)) + 6
		}
		exact, rounded := apd.MakeErrDecimal(&apd.BaseContext), apd.MakeErrDecimal(apd.BaseContext.WithPrecision(uint32(max(digits, 20))))
		var a, b apd.Decimal
		count := apd.New(int64(n), 0)
		median = spell(exact.Mul(&a, exact.Add(&a, s.ranked((n-1)/2), s.ranked(n/2)), apd.New(5, -1)))
		if rounded.Quo(&a, &s.sum, count); len(s.long) > 0 {
			mean = spell(&a)
		} else {
			mean = nearest(&a)
		}
		if n > 1 {
			exact.Sub(&a, exact.Mul(&a, &s.squares, count), exact.Mul(&b, &s.sum, &s.sum))
			sd = nearest(rounded.Sqrt(&b, rounded.Quo(&a, &a, apd.New(int64(n)*int64(n-1), 0))))
		}
	}
	return []table.Cell{table.FromFloat(float64(n)), table.FromFloat(float64(s.missing)), mean, sd, least, median, most}
}

// ranked is the value at a place in sorted order, with every digit.
func (s *sample) ranked(place int) *apd.Decimal {
	near := s.values[place]
	short, _ := new(apd.Decimal).SetFloat64(near) // it is finite
	var tied []*apd.Decimal
	for _, value := range s.long {
		if value.near == near {
			tied = append(tied, value.exact)
		}
	}
	if len(tied) == 0 {
		return short
	}
	first, _ := slices.BinarySearch(s.values, near)
	for i := first + len(tied); i < len(s.values) && s.values[i] == near; i++ {
		tied = append(tied, short)
	}
	slices.SortFunc(tied, (*apd.Decimal).Cmp)
	return tied[place-first]
}

func spell(exact *apd.Decimal) table.Cell {
	if near, fits := table.Float(exact); fits {
		return table.FromFloat(near)
	}
	var reduced apd.Decimal
	reduced.Reduce(exact)
	return table.Cell{Kind: table.Number, Text: reduced.Text('f')}
}

func nearest(exact *apd.Decimal) table.Cell {
	near, _ := table.Float(exact)
	return table.FromFloat(near)
}
