/* Each rank uses 0.5 s of CPU time, writes its process id to HOST.pid, and waits for the file "go".
   Then the first prints the sum of the ranks' numbers, counted from 1. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
	int rank, number, sum;
	char name[300];
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 2;)
		;
	snprintf(name, sizeof name, "%s.pid", getenv("XCE_HOST"));
	FILE *file = fopen(name, "w");
	fprintf(file, "%d\n", getpid());
	fclose(file);
	while (access("go", F_OK) != 0)
		usleep(20000);
	number = rank + 1;
	MPI_Allreduce(&number, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	if (rank == 0)
		printf("the sum is %d\n", sum);
	MPI_Finalize();
	return 0;
}
