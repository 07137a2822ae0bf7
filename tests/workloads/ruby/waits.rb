# Waits in two threads, for a known time each.

def nap = 10.times { sleep 0.02 }
def doze = 10.times { sleep 0.04 }

other = Thread.new { doze }
nap
other.join
