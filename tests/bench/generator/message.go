package main

import "google.golang.org/protobuf/encoding/protowire"

// A message is encoded field by field, so that the generator costs little and nothing is generated.
// The numbers are those of protos/growler/v1, which never change.
type message []byte

func (m message) nested(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) number(field protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func newMessage() message { return make(message, 0, 256) }

// The encoded value of the first field with that number.
func (m message) find(field protowire.Number) []byte {
	for len(m) > 0 {
		number, form, tagSize := protowire.ConsumeTag(m)
		if number == field {
			return m[tagSize:]
		}
		m = m[tagSize+protowire.ConsumeFieldValue(number, form, m[tagSize:]):]
	}
	return nil
}

func (m message) getNested(field protowire.Number) message {
	value, _ := protowire.ConsumeBytes(m.find(field))
	return value
}

func (m message) getNumber(field protowire.Number) int64 {
	value, _ := protowire.ConsumeVarint(m.find(field))
	return int64(value)
}
