package webhook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	resolved = "resolved"
	// maxAlerts is more than a body has room for, if they are real. A longer list is read as any other JSON.
	maxAlerts = 20_000
)

// alertLinks are the fields of an alert that hold links. Only the first is Alertmanager's.
var alertLinks = [][2]string{
	{"Source", "generatorURL"}, {"Dashboard", "dashboardURL"}, {"Panel", "panelURL"}, {"Image", "imageURL"}, {"Silence", "silenceURL"},
}

// isAlertGroup recognises Alertmanager's notification, whose shape Grafana's shares.
func isAlertGroup(root gjson.Result) bool {
	return root.Get("alerts").IsArray() && root.Get("alerts.0.labels").IsObject() && root.Get("alerts.#").Int() <= maxAlerts
}

func fromAlertGroup(root gjson.Result) Alert {
	var firing, over []gjson.Result
	status := root.Get("status").Str
	for _, alert := range root.Get("alerts").Array() {
		if cmp.Or(alert.Get("status").Str, status) == resolved {
			over = append(over, alert)
		} else {
			firing = append(firing, alert)
		}
	}
	// Alerts that were cut from the body may still fire.
	cut := root.Get("truncatedAlerts").Int()
	a := Alert{
		Group:    digest("group", root.Get("orgId").String(), root.Get("groupKey").String(), pairs(fieldsOf(root, "groupLabels"))),
		Resolved: len(firing) == 0 && (cut == 0 || status == resolved),
	}
	// A resolved alert is left out of the next repeat, so it counts only when none fires.
	state, counted := "Firing", firing
	if a.Resolved {
		state, counted = "Resolved", over
	}
	if ids, ok := episodes(counted); ok {
		a.Key = digest(append(ids, a.Group, state, fmt.Sprint(cut))...)
	}
	if n := int64(len(counted)) + cut; n > 1 {
		state += fmt.Sprintf(" (%d)", n)
	}
	a.Title, a.Text = state+": "+subject(root, counted), groupText(root, firing, over)
	return a
}

// episodes tells each alert by what it is and when it began. Its values, annotations
// and end change between repeats. Without a beginning, a repeat cannot be told from a return.
func episodes(alerts []gjson.Result) (ids []string, ok bool) {
	for _, alert := range alerts {
		start := alert.Get("startsAt").Str
		if start == "" || strings.HasPrefix(start, "0001-") {
			return nil, false
		}
		ids = append(ids, digest(alert.Get("fingerprint").Str, fmt.Sprintf("%q", fieldsOf(alert, "labels")), start))
	}
	slices.Sort(ids)
	return ids, true
}

// subject names the alerts, and adds the summary that they share.
func subject(root gjson.Result, alerts []gjson.Result) string {
	const most = 3
	var names []string
	for _, alert := range alerts {
		if name := alert.Get("labels.alertname").Str; name != "" && len(names) <= most && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		names[most] = "…"
	}
	name := cmp.Or(strings.Join(names, ", "), pairs(fieldsOf(root, "groupLabels")), "alert")
	if summary := firstText(root, "commonAnnotations.summary", "commonAnnotations.message"); summary != "" && summary != name {
		return name + " – " + summary
	}
	return name
}

// groupText says once what the alerts share, and then the rest of each, the firing ones first.
func groupText(root gjson.Result, firing, over []gjson.Result) string {
	var t text
	labels, notes := fieldsOf(root, "commonLabels"), fieldsOf(root, "commonAnnotations")
	t.fields(notes)
	t.field("Labels", pairs(labels))
	t.link("Sent by", root.Get("externalURL").Str)
	left := int64(len(firing)+len(over)) + root.Get("truncatedAlerts").Int()
	for i, alert := range slices.Concat(firing, over) {
		state := "Firing since " + alert.Get("startsAt").Str
		if i >= len(firing) {
			state = "Resolved at " + alert.Get("endsAt").Str
		}
		t.gap()
		if !t.field(cmp.Or(alert.Get("labels.alertname").Str, "Alert"), state) {
			break
		}
		left--
		own := without(fieldsOf(alert, "labels"), labels)
		delete(own, "alertname")
		t.fields(without(fieldsOf(alert, "annotations"), notes))
		t.field("Labels", pairs(own))
		t.field("Values", cmp.Or(pairs(fieldsOf(alert, "values")), alert.Get("valueString").Str))
		for _, link := range alertLinks {
			t.link(link[0], alert.Get(link[1]).Str)
		}
	}
	if left > 0 {
		return t.end(fmt.Sprintf("… and %d more.", left))
	}
	return t.end("")
}

func fieldsOf(parent gjson.Result, name string) map[string]string {
	fields := map[string]string{}
	for key, value := range parent.Get(name).Map() {
		fields[key] = value.String()
	}
	return fields
}

func without(fields, shared map[string]string) map[string]string {
	maps.DeleteFunc(fields, func(key, value string) bool { return shared[key] == value })
	return fields
}

func pairs(fields map[string]string) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		all = append(all, key+"="+fields[key])
	}
	return strings.Join(all, ", ")
}
