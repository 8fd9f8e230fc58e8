// Runs the validators of operator-framework/api on the bundle in a folder, and prints what they find as JSON.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
)

func main() {
	bundle, err := manifests.GetBundleFromDir(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	objects := bundle.ObjectsToValidate()
	for _, object := range bundle.Objects {
		objects = append(objects, object)
	}
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.ObjectValidator,
		validation.OperatorHubV2Validator,
		validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator,
		validation.AlphaDeprecatedAPIsValidator,
		validation.GoodPracticesValidator,
	)
	found := map[string][]string{"errors": {}, "warnings": {}}
	for _, result := range validators.Validate(objects...) {
		for _, problem := range result.Errors {
			found["errors"] = append(found["errors"], problem.Error())
		}
		for _, problem := range result.Warnings {
			found["warnings"] = append(found["warnings"], problem.Error())
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(found); err != nil {
		log.Fatal(err)
	}
}
