package mirror

import (
	"reflect"
	"sync"

	"rocectl/internal/model/fabric"
	"rocectl/internal/twin/engine"
)

// cnpInterval is the one parameter of the notification point, in microseconds.
const cnpInterval = "min_time_between_cnps"

// dcqcnDefaults gives the firmware's parameters by their OFED names, which are the JSON names of engine.MLX5's fields.
var dcqcnDefaults = sync.OnceValue(func() map[string]int64 {
	defaults := map[string]int64{cnpInterval: 4}
	for field, value := range reflect.ValueOf(engine.DefaultMLX5).Fields() {
		defaults[field.Tag.Get("json")] = value.Convert(reflect.TypeFor[int64]()).Int()
	}
	return defaults
})

func setDCQCN(nic *engine.NIC, params fabric.Facts[string, int64]) {
	for field, value := range reflect.ValueOf(&nic.MLX5).Elem().Fields() {
		if n, set := params[field.Tag.Get("json")].Get(); set {
			value.Set(reflect.ValueOf(n).Convert(field.Type))
		}
	}
	if micros, set := params[cnpInterval].Get(); set {
		nic.CNPInterval = engine.Time(min(micros, 1e9)) * engine.Microsecond
	}
}
