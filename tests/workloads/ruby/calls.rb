# usage: calls.rb ROUNDS
# Calls and returns millions of times a second. Each method has one caller.

def a3(n) = n + 1
def a2(n) = a3(n) + 1
def a1(n) = a2(n) + 1
def b2(n) = n - 1
def b1(n) = b2(n) - 1
def c1(n) = n * 2

def work(rounds)
  while (rounds -= 1) > 0
    a1(rounds)
    b1(rounds)
    c1(rounds)
  end
end

work(Integer(ARGV[0]))
