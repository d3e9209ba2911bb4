package main

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// An object is JSON, or a protobuf message with the names of its JSON form.
type object = map[string]any

// encode knows only messages, maps, lists, text, flags and plain integers. Going through protojson
// would cost the clients more than their commits cost Growler. Equal objects give equal bytes.
func encode(kind protoreflect.MessageDescriptor, message object) (wire []byte) {
	for _, name := range slices.Sorted(maps.Keys(message)) {
		switch field, value := kind.Fields().ByJSONName(name), message[name]; {
		case field.IsMap():
			for _, key := range slices.Sorted(maps.Keys(value.(object))) {
				wire = appendField(wire, field, object{"key": key, "value": value.(object)[key]})
			}
		case field.IsList():
			for _, item := range reflect.ValueOf(value).Seq2() {
				wire = appendField(wire, field, item.Interface())
			}
		default:
			wire = appendField(wire, field, value)
		}
	}
	return wire
}

func appendField(wire []byte, field protoreflect.FieldDescriptor, value any) []byte {
	tagged := func(form protowire.Type) []byte { return protowire.AppendTag(wire, field.Number(), form) }
	switch value := value.(type) {
	case object:
		return protowire.AppendBytes(tagged(protowire.BytesType), encode(field.Message(), value))
	case string:
		return protowire.AppendString(tagged(protowire.BytesType), value)
	case bool:
		return protowire.AppendVarint(tagged(protowire.VarintType), protowire.EncodeBool(value))
	}
	return protowire.AppendVarint(tagged(protowire.VarintType), uint64(reflect.ValueOf(value).Int()))
}

// decode reads a protobuf message into `out`, by way of its JSON form.
func decode(kind protoreflect.MessageDescriptor, wire []byte, out any) {
	message := dynamicpb.NewMessage(kind)
	check(proto.Unmarshal(wire, message))
	check(json.Unmarshal(must(protojson.Marshal(message)), out))
}
