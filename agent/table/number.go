package table

// IsNumber reports whether text is a number as JSON writes one. So 007 and +1 are not.
func IsNumber(text string) bool { return text != "" && numberLength(text) == len(text) }

// numberLength measures the JSON number that text starts with; 0 if there is none.
func numberLength(text string) int {
	start := 0
	if text[0] == '-' {
		start = 1
	}
	end := skipDigits(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		if after := skipDigits(text, end+1); after > end+1 {
			end = after
		}
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		start = end + 1
		if text[start] == '+' || text[start] == '-' {
			start++
		}
		if after := skipDigits(text, start); after > start {
			end = after
		}
	}
	return end
}

func skipDigits(text string, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}
