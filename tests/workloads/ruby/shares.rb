# usage: shares.rb SECONDS [SCALE]
# Spends 60, 30 and 10% of that CPU time under three methods. Their turns have random lengths, so
# that they cannot fall into step with a sampler. A round must span many samples, or else the shares
# vary by chance, so compiled code needs a SCALE.

def spin(count)
  count -= 1 while count > 0
end

def sixty(count) = spin(6 * count)
def thirty(count) = spin(3 * count)
def ten(count) = spin(count)

def work(seconds, scale)
  while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < seconds
    count = scale * rand(100_000..200_000)
    sixty(count)
    thirty(count)
    ten(count)
  end
end

puts "ready"
$stdout.flush
work(Float(ARGV[0]), Integer(ARGV.fetch(1, 1)))
