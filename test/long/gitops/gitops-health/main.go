// gitops-health SCRIPT reads resources as JSON, and prints for each what Argo CD and Flux would make of it.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	luajson "layeh.com/gopher-json"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// This is Argo CD's interpreter. By default Argo CD gives a script no string library.
func argo(script string, resource []byte) json.RawMessage {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", must(luajson.Decode(state, resource)))
	must(0, state.DoString(script))
	return must(luajson.Encode(state.Get(-1)))
}

func flux(resource []byte) status.Status {
	var object unstructured.Unstructured
	must(0, object.UnmarshalJSON(resource))
	return must(status.Compute(&object)).Status
}

func main() {
	var resources []json.RawMessage
	must(0, json.NewDecoder(os.Stdin).Decode(&resources))
	verdicts := []map[string]any{}
	for _, resource := range resources {
		verdicts = append(verdicts, map[string]any{"argo": argo(os.Args[1], resource), "flux": flux(resource)})
	}
	must(0, json.NewEncoder(os.Stdout).Encode(verdicts))
}
