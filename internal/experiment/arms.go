package experiment

import (
	"fmt"
	"slices"
	"strings"
)

// reference is the arm that the others are compared with.
const reference = "lspfuzz"

// An arm is one way to run a campaign.
type arm struct {
	name, about string
	flags       []string
	// files gives it the recordings' files in their place. Every strategy takes
	// fragments from what it is given, whether or not it takes seeds from it.
	files bool
	// colour and dashes are those of its line in a plot.
	colour, dashes string
}

func strategy(name string) []string { return []string{"--strategy", name} }

// baseline spares the paper's strategies the oracles that they do not have, and whose
// findings would cost them time and not be counted.
func baseline(name string) []string {
	return append(strategy(name), "--no-oracle", "panic,protocol,desync")
}

func arms() []arm {
	const green, blue, dashed, dotted = "#00875f", "#0072b2", "7 4", "2 3"
	return []arm{
		{name: "full", about: "Everything", flags: strategy("full"), colour: green},
		{name: "text", about: "Only the mutators that need no grammar", flags: strategy("text"), colour: "#cc79a7"},
		{name: reference, about: "The paper's method", flags: baseline("lspfuzz"), colour: blue},
		{name: "nc", about: "The paper's, with operations not aimed", flags: baseline("nc"), colour: "#56b4e9"},
		{name: "2d", about: "Havoc on the code, operations not aimed", flags: baseline("2d"), colour: "#e69f00"},
		{name: "gram", about: "Messages from the protocol's grammar", flags: baseline("gram"), colour: "#d55e00"},
		{name: "bin", about: "Havoc on the byte stream", flags: baseline("bin"), colour: "#777777"},
		{name: "files", about: "`full` from the recordings' files", flags: strategy("full"), files: true, colour: green, dashes: dashed},
		{name: "no-reuse", about: "`full` with a process for each case", flags: append(strategy("full"), "--restart-every", "1"), colour: green, dashes: dotted},
		{name: "unguided", about: "`full` without coverage feedback", flags: strategy("unguided"), colour: green, dashes: "9 3 2 3"},
		{name: "lspfuzz-seeded", about: "`lspfuzz` from the recordings' files", flags: baseline("lspfuzz-seeded"), files: true, colour: blue, dashes: dashed},
	}
}

// Arms lists the names of the arms.
func Arms() (names []string) {
	for _, a := range arms() {
		names = append(names, a.name)
	}
	return names
}

func armsNamed(names []string) ([]arm, error) {
	for _, name := range names {
		if !slices.Contains(Arms(), name) {
			return nil, fmt.Errorf("there is no arm %q: choose from %s", name, strings.Join(Arms(), ", "))
		}
	}
	return slices.DeleteFunc(arms(), func(a arm) bool { return len(names) > 0 && !slices.Contains(names, a.name) }), nil
}
