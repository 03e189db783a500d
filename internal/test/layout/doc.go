// Package layout holds the tests that keep the module's packages apart, and its manual whole.
package layout
