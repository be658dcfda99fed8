// Goroutines with channels, a mutex, timers, garbage, a file and a loop that must be preempted.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	var group sync.WaitGroup
	var lock sync.Mutex
	var stop atomic.Bool
	jobs, sums := make(chan int), map[int]int{}
	go func() {
		for !stop.Load() {
		}
	}()
	for worker := 0; worker < 16; worker++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for job := range jobs {
				squares := make([]int, 2000)
				for i := range squares {
					squares[i] = i * job
				}
				lock.Lock()
				sums[job%5] += squares[job]
				lock.Unlock()
			}
		}()
	}
	for job := 0; job < 300; job++ {
		jobs <- job
	}
	close(jobs)
	group.Wait()
	runtime.GC()
	started := time.Now()
	time.Sleep(time.Millisecond)
	stop.Store(true)
	_, err := os.ReadFile(os.DevNull)
	fmt.Println(sums, time.Since(started) >= time.Millisecond, err)
}
