mod cir;
