prereqflowListed([{"course":"algebra","term":"fall","version":1,"query":"course=algebra\u0026term=fall"}]);
