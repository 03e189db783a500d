package main

func Example() {
	main()
	// Output:
	// big1 joined with 16 slots
	// small1 joined with 4 slots
	// at 0s job 1 starts on big1
	// at 0s job 2 starts on small1
	// at 0s job 3 waits for vcs
	// at 0s job 4 waits for vcs
	// at 10m0s job 3 starts on big1
	// at 10m0s job 4 starts on small1
}
