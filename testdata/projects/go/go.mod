module example.com/chores

go 1.23
